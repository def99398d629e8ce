#ifndef PROBESD_CONFIG_JSON_FILE_H
#define PROBESD_CONFIG_JSON_FILE_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Reads a JSON file; "-" is standard input. An error gives the place and the cause. */
json_t *json_file_load(const char *path, GError **error);

#endif
