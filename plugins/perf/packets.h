/* Writes the messages of samples.proto. Each `stack` may be NULL. */
#ifndef PROBESD_PERF_PACKETS_H
#define PROBESD_PERF_PACKETS_H

#include "perf/options.h"
#include "perf/tasks.h"

#include <probesd/plugin.h>

/* See PerfSampleDefaults. */
struct cpu_defaults {
    uint64_t period;
    uint64_t frequency;
    uint64_t cpu_time;
    enum counter counter;
    uint32_t name_count;
    const char *names[1 + MAX_FOLLOWERS]; /* the timebase's comes first */
};

struct packets {
    struct probesd_source *source;
    struct cpu_defaults cpu;
    const struct probesd_stack_service *stacks;
    struct probesd_writer *writers[STREAM_COUNT]; /* NULL for those that the session lacks */
    uint32_t epochs[STREAM_COUNT];                /* in which each has written its defaults */
};

/* On the event loop. */
void packets_init(struct packets *packets, struct probesd_source *source,
                  const struct cpu_defaults *cpu, const bool is_used[STREAM_COUNT]);
void packets_commit(const struct packets *packets);

/* `counts` is NULL or has one for each counter. */
void packets_put_cpu_sample(struct packets *packets, struct task *task, const struct record *record,
                            const struct probesd_stack *stack, const uint64_t *counts,
                            uint64_t cpu_time);
void packets_put_block(struct packets *packets, struct task *task, const struct record *record);
/* `task` is NULL for an interrupt. */
void packets_put_waking(struct packets *packets, struct task *task, const struct record *record,
                        const struct probesd_stack *stack);
void packets_put_event(struct packets *packets, struct task *task, const struct record *record,
                       const struct probesd_stack *stack);

#endif
