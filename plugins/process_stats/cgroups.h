/* The cgroup of a process, and the limit on its CPU time. Both versions of cgroups are known. */
#ifndef PROBESD_PROCESS_STATS_CGROUPS_H
#define PROBESD_PROCESS_STATS_CGROUPS_H

#include <stdint.h>

/* It counts its references. */
struct cgroup {
    char *listing; /* as in /proc/PID/cgroup */
    char *path;
    char *quota_path; /* of this or a higher one, which sets the limit; NULL if none does */
    uint64_t quota_us;
    uint64_t period_us;
};

struct cgroups;

struct cgroups *cgroups_new(int proc);
void cgroups_free(struct cgroups *cgroups);

/* These three give a new reference, or NULL where nothing is known. */
struct cgroup *cgroups_find(struct cgroups *cgroups, int32_t pid);
/* Where a process is after a move within one hierarchy. `from` may be NULL. */
struct cgroup *cgroups_move(struct cgroups *cgroups, const struct cgroup *from, int32_t hierarchy,
                            const char *path);
struct cgroup *cgroup_ref(struct cgroup *cgroup);
/* Also takes NULL. */
void cgroup_unref(void *cgroup);

#endif
