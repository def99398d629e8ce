/* Puts one CPU's ordinary and compact events back in order, and restores what the compact ones
 * leave out. It holds three bundles at most. */
#ifndef PROBESD_READER_CPU_TIMELINE_H
#define PROBESD_READER_CPU_TIMELINE_H

#include "reader/raw_event.h"

struct cpu_timeline;

/* Both must outlive it. It adds to `unreadable` the events that it has to skip. */
struct cpu_timeline *cpu_timeline_new(struct layouts *layouts, uint64_t *unreadable);
void cpu_timeline_free(struct cpu_timeline *timeline);

/* The event lasts until the next call. NULL asks for one of the two functions below, or says
 * after cpu_timeline_end that nothing is left. */
const struct raw_event *cpu_timeline_next(struct cpu_timeline *timeline);
/* Takes references of its own to the bundle's storage and symbols. */
void cpu_timeline_add(struct cpu_timeline *timeline, const struct bundle *bundle);
void cpu_timeline_end(struct cpu_timeline *timeline);

#endif
