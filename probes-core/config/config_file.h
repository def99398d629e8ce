/* A configuration as a user wrote it: JSON or Perfetto's text form, told apart by how it begins. */
#ifndef PROBESD_CONFIG_CONFIG_FILE_H
#define PROBESD_CONFIG_CONFIG_FILE_H

#include "config/json_file.h"

#include <stdbool.h>

/* Returns a configuration's canonical spelling, or NULL. */
typedef json_t *canonicalize_fn(void *data, json_t *config, GError **error);

/* Parses any bytes, and validates nothing. A byte-order mark is removed from `text`. An error
 * begins "LINE:COLUMN: ". */
json_t *config_parse(GString *text, GError **error);

typedef struct config_file ConfigFile;

/* "-" is standard input. Nothing is read yet. */
ConfigFile *config_file_new(const char *path);
void config_file_free(ConfigFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigFile, config_file_free)

/* Reads, parses and canonicalizes it. An error gives the file, line, column and cause. */
json_t *config_file_load(ConfigFile *file, canonicalize_fn *canonicalize, void *data,
                         GError **error);
/* Begins a source's later refusal in the same way, if it is of a value in this file. */
bool config_file_locate(const ConfigFile *file, GError **refusal);

#endif
