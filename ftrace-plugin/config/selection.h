/* The events that a configuration asks for, as names in a catalog. */
#ifndef PROBESD_FTRACE_CONFIG_SELECTION_H
#define PROBESD_FTRACE_CONFIG_SELECTION_H

#include "lib/error.h"

#include <probesd/plugin.h>

/* Returns copies of the names, each once, or NULL if one that is not optional matches nothing. An
 * event that other kernels are known to have gets only a warning, unless none is left. */
GPtrArray *select_events(struct probesd_source *source, const GPtrArray *catalog, GError **error);

/* Like catalog_match, but no match is an error that suggests the nearest name. `among` says in
 * words what the catalog is of. */
GPtrArray *match_or_suggest(struct probesd_source *source, const GPtrArray *catalog,
                            const char *pattern, const char *among, GError **error);

bool has_name(const GPtrArray *names, const char *name);
/* Adds a copy unless it is there. */
void add_name(GPtrArray *names, const char *name);

#endif
