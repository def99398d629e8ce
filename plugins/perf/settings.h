/* A source's options, checked against this machine. */
#ifndef PROBESD_PERF_SETTINGS_H
#define PROBESD_PERF_SETTINGS_H

#include "lib/error.h"
#include "perf/options.h"

#include <linux/perf_event.h>
#include <probesd/plugin.h>

/* Something that the kernel counts. */
struct counter_spec {
    struct perf_event_attr attr; /* with what it counts, and nothing about sampling */
    const char *name;
    const char *filter;
    enum counter counter; /* 0 for a tracepoint or a raw event */
};

struct settings {
    struct probesd_source *source;
    const struct probesd_value *config;

    /* The scope. With neither processes nor cgroups, it is the machine. */
    GArray *pids;       /* int32_t */
    GPtrArray *cgroups; /* their directories */
    GArray *cgroup_fds; /* int */
    GArray *cpus;       /* NULL for all */

    bool samples_cpu;
    bool off_cpu;
    bool event_stacks;
    bool may_see_kernel; /* perf_event_paranoid lets this user count in the kernel */

    /* Of CPU samples. */
    struct counter_spec counters[1 + MAX_FOLLOWERS]; /* the timebase comes first */
    uint32_t counter_count;
    uint64_t frequency; /* or else */
    uint64_t period;
    uint64_t cpu_time; /* what one stands for; 0 if they do not measure time */
    bool has_counts;
    bool kernel_frames;
    enum user_frames user_frames;
};

bool settings_init(struct settings *settings, struct probesd_source *source, GError **error);
/* Takes a zeroed one too. */
void settings_clear(struct settings *settings);

#endif
