/* The perf events that record tracepoints for cgroups on one CPU. ftrace can filter only by a list
 * of pids, which always lags behind the cgroup; perf asks the running task's cgroup at each switch.
 *
 * A switch to a member, or its waking, happens while another task runs. So the scheduler's events
 * are recorded for the whole machine, and chosen later. */
#ifndef PROBESD_FTRACE_READERS_CGROUP_EVENTS_H
#define PROBESD_FTRACE_READERS_CGROUP_EVENTS_H

#include "lib/error.h"

#include <stdint.h>
#include <time.h>

struct cgroup_tracepoint {
    const char *name;
    const char *filter; /* or NULL */
    uint16_t id;
    uint32_t subject_offset; /* of the pid that a scheduler's event is about; otherwise 0 */
    bool has_stack;
    bool skips_32_bit;  /* tasks */
    bool finds_members; /* the one sched_switch without a filter */
    bool is_hidden;     /* it is there for that alone */
};

struct cgroup_settings {
    const GPtrArray *paths;
    GArray *tracepoints;
    clockid_t clock;
    size_t buffer_size;
    uint32_t watermark;
};

/* What each sample begins with. `frame_count` addresses follow, and then the record. */
struct sample_start {
    uint64_t header;
    uint64_t event;
    uint64_t time;
    uint64_t period;
    uint64_t frame_count;
};

struct cgroup_events {
    const struct cgroup_settings *settings;
    int cpu;
    int output;           /* the descriptor whose buffer they all write to */
    uint64_t switch_id;   /* the sample_start.event of the tracepoint that finds members */
    GArray *machine_wide; /* descriptors */
    GArray *in_cgroups;
    uint64_t closed_loss; /* of descriptors that have been replaced */
    bool is_enabled;
};

/* They begin disabled. Call cgroup_events_close whatever this returns. */
bool cgroup_events_open(struct cgroup_events *events, const struct cgroup_settings *settings,
                        int cpu, GError **error);
/* Once the output's buffer is mapped. Call it again when a path has come to name another cgroup. */
bool cgroup_events_attach(struct cgroup_events *events, GError **error);
void cgroup_events_close(struct cgroup_events *events);
void cgroup_events_enable(struct cgroup_events *events, bool is_enabled);
/* Returns 0 before Linux 6.0, which does not say. */
uint64_t cgroup_events_lost(const struct cgroup_events *events);

#endif
