#ifndef PROBESD_CONFIG_MERGE_H
#define PROBESD_CONFIG_MERGE_H

#include <jansson.h>

/* Adds one session to another, key by key as spelt. Sources of the same name become one, lists are
 * joined without repeats, and of two single values, or two lists of buffers, `addition`'s wins. */
void merge_sessions(json_t *session, json_t *addition);

#endif
