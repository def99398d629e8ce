/* Writes the kernel's stack events once more, as samples, which Perfetto draws as flame graphs. A
 * sample is a packet, so they have a sequence of their own and do not break up the bundles. */
#ifndef PROBESD_FTRACE_ENCODE_STACK_SAMPLES_H
#define PROBESD_FTRACE_ENCODE_STACK_SAMPLES_H

#include <probesd/plugin.h>
#include <probesd/stacks.h>

struct stack_samples {
    const struct probesd_stack_service *service;
    struct probesd_writer *writer; /* NULL if no stacks are recorded */
    uint32_t epoch;
};

/* On the event loop. */
struct stack_samples stack_samples_new(struct probesd_source *source);
void stack_samples_add(struct stack_samples *samples, uint64_t boot_time, uint32_t tid,
                       const struct probesd_stack *stack);

#endif
