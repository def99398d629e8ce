/* The names of the events that a kernel or a snapshot has, as "group/event". */
#ifndef PROBESD_FTRACE_TRACEFS_CATALOG_H
#define PROBESD_FTRACE_TRACEFS_CATALOG_H

#include "lib/error.h"

/* Those that can be recorded. */
GPtrArray *catalog_of_kernel(int tracefs, GError **error);
/* Those that have a format file. */
GPtrArray *catalog_of_snapshot(int directory);
/* Those that an instance is recording. */
GPtrArray *catalog_of_enabled(int directory);

/* The names that match "group/event", "group:event", or a bare event or group; each part may be a
 * glob. They stay the catalog's. */
GPtrArray *catalog_match(const GPtrArray *catalog, const char *pattern);

#endif
