/* JSON as people write it by hand. */
#ifndef PROBESD_CONFIG_JSON_FILE_H
#define PROBESD_CONFIG_JSON_FILE_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* An error begins "LINE:COLUMN: ", and gives the cause. */
json_t *json_text_parse(const GString *text, GError **error);

#endif
