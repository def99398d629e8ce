/* A configuration as a user wrote it: JSON or Perfetto's text form, told apart by how it begins. */
#ifndef PROBESD_CONFIG_CONFIG_FILE_H
#define PROBESD_CONFIG_CONFIG_FILE_H

#include "config/json_file.h"

/* Returns a configuration's canonical spelling, or NULL. */
typedef json_t *canonicalize_fn(void *data, json_t *config, GError **error);

/* Parses any bytes, and validates nothing. A byte-order mark is removed from `text`. An error
 * begins "LINE:COLUMN: ". */
json_t *config_parse(GString *text, GError **error);

/* Reads, parses and canonicalizes a file; "-" is standard input. An error gives the file, the line
 * and column, and the cause. */
json_t *config_file_load(const char *path, canonicalize_fn *canonicalize, void *data,
                         GError **error);

#endif
