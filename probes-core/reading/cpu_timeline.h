/* Puts one CPU's ordinary and compact events back in order, and restores what the compact ones
 * leave out. It holds two bundles at most. */
#ifndef PROBESD_READING_CPU_TIMELINE_H
#define PROBESD_READING_CPU_TIMELINE_H

#include "reading/layouts.h"
#include "reading/trace_reader.h"

struct cpu_timeline;

/* All three must outlive it. */
struct cpu_timeline *cpu_timeline_new(const struct layouts *layouts,
                                      const struct trace_visitor *visitor,
                                      struct trace_summary *summary);
/* Visits the events that it still holds. */
void cpu_timeline_finish(struct cpu_timeline *timeline);
/* Takes over a packet that has a bundle. */
void cpu_timeline_add(struct cpu_timeline *timeline, Pftrace__Packet *packet, GHashTable *symbols);

#endif
