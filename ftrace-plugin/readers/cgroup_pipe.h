/* Turns perf's samples of a cgroup's tracepoints into pages like those of trace_pipe_raw. */
#ifndef PROBESD_FTRACE_READERS_CGROUP_PIPE_H
#define PROBESD_FTRACE_READERS_CGROUP_PIPE_H

#include "readers/cgroup_events.h"
#include "readers/page_source.h"

/* Where the fields are that are read or written here. */
struct cgroup_layout {
    struct page_layout page;
    uint32_t common_pid;
    uint32_t prev_state, next_pid; /* of sched_switch */
    uint16_t stack_id;
    uint32_t stack_size, stack_callers;
};

/* The pipes of all CPUs, which pool what they learn of the members. Its functions are for the event
 * loop, but for cgroup_pipes_know. */
struct cgroup_pipes;

/* Takes the settings' tracepoints. `members` holds the present ones. Times come out in `clock`. */
struct cgroup_pipes *cgroup_pipes_new(const struct cgroup_settings *settings,
                                      const struct cgroup_layout *layout, clockid_t clock,
                                      const GArray *members);
/* After each of them is closed. */
void cgroup_pipes_free(struct cgroup_pipes *pipes);
struct page_source *cgroup_pipe_open(struct cgroup_pipes *pipes, int cpu, GError **error);

void cgroup_pipes_enable(struct cgroup_pipes *pipes, bool is_enabled);
/* For when a path has come to name another cgroup. */
bool cgroup_pipes_reattach(struct cgroup_pipes *pipes, GError **error);
/* As cgroup_members_list, up to the present. */
GArray *cgroup_pipes_members(struct cgroup_pipes *pipes, bool only_new);
/* Whether a thread in the pages that were taken has been a member. */
bool cgroup_pipes_know(struct cgroup_pipes *pipes, int32_t tid);

#endif
