/* Gives each process its path, its cgroup, its exit status and its end, from the kernel's events
 * and without /proc, so that the briefest has them too. CPUs deliver their events at different
 * times, so these are held for a while and then sorted. */
#ifndef PROBESD_PROCESS_STATS_LIFETIMES_H
#define PROBESD_PROCESS_STATS_LIFETIMES_H

#include "process_stats/exits.h"
#include "process_stats/tree.h"

struct lifetimes;

/* `exits` may be NULL. */
struct lifetimes *lifetimes_new(struct probesd_source *source, struct tree *tree,
                                struct cgroups *cgroups, struct exits *exits);
void lifetimes_free(struct lifetimes *lifetimes);

/* Takes a message of TOPIC_TASK_EVENTS. */
void lifetimes_add(struct lifetimes *lifetimes, const void *message, size_t size);
/* All events before `until` have been added. */
void lifetimes_write(struct lifetimes *lifetimes, uint64_t until);

#endif
