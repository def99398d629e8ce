/* The text of -k and -u: "[PATH:]FUNCTION [ARGUMENT]...". */
#ifndef PROBESD_TOOLS_COMMON_PROBE_FLAG_H
#define PROBESD_TOOLS_COMMON_PROBE_FLAG_H

#include "lib/error.h"

#include <jansson.h>

/* Returns an entry of uprobe_events if `has_path`, and else of kprobe_events; or NULL. */
json_t *probe_flag_parse(const char *text, bool has_path, GError **error);
/* The pattern by which filters and stacks name the event of the entries of its calls. `earlier` is
 * the list that it will join, or NULL. */
json_t *probe_flag_event(const json_t *probe, const json_t *earlier);

#endif
