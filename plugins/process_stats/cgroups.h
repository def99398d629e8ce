/* The cgroup of a process, and the limit on its CPU time. Both versions of cgroups are known. */
#ifndef PROBESD_PROCESS_STATS_CGROUPS_H
#define PROBESD_PROCESS_STATS_CGROUPS_H

#include <stdint.h>

struct cgroup {
    char *path;
    char *quota_path; /* of this or a higher one, which sets the limit; NULL if none does */
    uint64_t quota_us;
    uint64_t period_us;
};

struct cgroups;

struct cgroups *cgroups_new(int proc);
void cgroups_free(struct cgroups *cgroups);
/* Returns NULL if /proc does not tell. The result lasts until the next call. */
const struct cgroup *cgroups_find(struct cgroups *cgroups, int32_t pid);

#endif
