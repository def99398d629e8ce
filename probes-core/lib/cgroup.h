#ifndef PROBESD_LIB_CGROUP_H
#define PROBESD_LIB_CGROUP_H

#include "lib/error.h"

/* The directory of a cgroup that is named by it, or by its path in the hierarchy, as
 * /proc/PID/cgroup shows it. */
char *cgroup_find(const char *name, GError **error);
/* Opens that directory, as PERF_FLAG_PID_CGROUP wants it. Returns -1 on failure. */
int cgroup_open(const char *name, GError **error);
/* Appends the threads of a directory from cgroup_find, and of those below it, as int32_t. */
bool cgroup_add_threads(GArray *threads, const char *path, GError **error);

#endif
