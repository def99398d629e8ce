/* Protobuf's text format, in which Perfetto's configurations are written, as JSON. */
#ifndef PROBESD_CONFIG_TEXT_FORMAT_H
#define PROBESD_CONFIG_TEXT_FORMAT_H

#include "config/json_file.h"

/* Knows no keys: one that is given twice becomes a list, and an enum's name a string, for
 * validation to judge. It recurses as deep as the text nests, which the caller has limited. An
 * error begins "LINE:COLUMN: ". */
json_t *text_format_parse(const GString *text, GError **error);

#endif
