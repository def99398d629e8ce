/* Which threads were in a cgroup, and when. The caller does the locking. */
#ifndef PROBESD_FTRACE_READERS_CGROUP_MEMBERS_H
#define PROBESD_FTRACE_READERS_CGROUP_MEMBERS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cgroup_members;

struct cgroup_members *cgroup_members_new(void);
void cgroup_members_free(struct cgroup_members *members);

/* The CPUs' notes may come in any order. */
void cgroup_members_note(struct cgroup_members *members, int32_t tid, uint64_t time,
                         bool is_member);
bool cgroup_members_contain(const struct cgroup_members *members, int32_t tid, uint64_t time);
/* At any recent time. */
bool cgroup_members_know(const struct cgroup_members *members, int32_t tid);
/* Returns the ids of all recent members, or of those that no earlier call returned. */
GArray *cgroup_members_list(struct cgroup_members *members, bool only_new);

#endif
