/* A session's kprobes and uprobes. They live in a group of their own, under a claim. */
#ifndef PROBESD_FTRACE_PROBES_PROBES_H
#define PROBESD_FTRACE_PROBES_PROBES_H

#include "formats/table.h"
#include "spans/spans.h"

struct probes;

/* Checks them and adds their events' names to `events`, without making them. */
struct probes *probes_resolve(struct probesd_source *source, int tracefs, GPtrArray *events,
                              GError **error);
/* `spans` may be NULL if there are no probes. */
bool probes_create(struct probes *probes, struct table *table, struct spans *spans, GError **error);
/* Once they are enabled. */
void probes_start(struct probes *probes);
/* The kernel lets a uprobe serve either ftrace or perf, so this makes a copy of one and returns the
 * copy's name. It returns that of any other event as it is. */
const char *probes_event_for_perf(struct probes *probes, const char *name);
/* Reports the times that one could not fire. */
void probes_report_misses(const struct probes *probes);
/* Removes those that were made. They must be disabled everywhere. */
void probes_free(struct probes *probes);

#endif
