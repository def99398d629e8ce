/* Puts one CPU's ordinary and compact events back in order, and restores what the compact ones
 * leave out. It holds three bundles at most. */
#ifndef PROBESD_READER_CPU_TIMELINE_H
#define PROBESD_READER_CPU_TIMELINE_H

#include "reader/blocks.h"
#include "reader/bundle.h"
#include "reader/clocks.h"
#include "reader/interned.h"
#include "reader/type_table.h"

/* What the timelines of a trace share. */
struct timeline_context {
    struct type_table *types;
    uint64_t unreadable_events;
    uint64_t complete_until; /* what is yet to be added is not earlier; NO_TIME at the end */
    uint64_t latest_time;    /* of the bundles that are done with, wanted events or not */
};

struct held_bundle {
    struct bundle bundle;
    struct block *block; /* loaded */
    struct interned *interned;
    struct clock_readings *clock;
};

struct event_batch {
    const struct kernel_event *next;
    const struct kernel_event *end;
};

struct cpu_timeline;

struct cpu_timeline *cpu_timeline_new(struct timeline_context *context);
void cpu_timeline_free(struct cpu_timeline *timeline);

/* The events last until the next call. An empty batch asks for one of the functions below, or says
 * after cpu_timeline_end that nothing is left. */
struct event_batch cpu_timeline_read(struct cpu_timeline *timeline);
/* Takes references of its own. */
void cpu_timeline_add(struct cpu_timeline *timeline, const struct held_bundle *held);
void cpu_timeline_end(struct cpu_timeline *timeline);
/* For when there is nothing to add yet. Returns the time of the first event that it holds back, or
 * NO_TIME. It gives those out if the trace is complete beyond that time. */
uint64_t cpu_timeline_catch_up(struct cpu_timeline *timeline);

#endif
