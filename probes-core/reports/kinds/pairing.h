/* What the reports that pair events have in common. */
#ifndef PROBESD_REPORTS_KINDS_PAIRING_H
#define PROBESD_REPORTS_KINDS_PAIRING_H

#include "model/pairs.h"
#include "reports/match.h"
#include "reports/report.h"

#include <inttypes.h>

/* New pairs, which are shown the gaps of the analysis and last as long as it. */
struct pairs *report_pairs(struct report *report, size_t size, enum pair_scope scope);
/* Says how many of `things` a gap has cut through, if any. */
void note_dropped(struct report *report, uint64_t count, const char *things);

/* The case of the event's thread and CPU that began at `start`, and that the event ends. */
static inline struct table_case case_until(const struct event_match *match, uint64_t start)
{
    return (struct table_case){.thread = match->thread,
                               .time = start,
                               .value = match->event->time - MIN(start, match->event->time),
                               .has_cpu = true,
                               .cpu = match->event->cpu};
}

/* Then the trace lacks the events that occurred in other threads, and in their interrupts. */
static inline bool follows_some_threads(const Analysis *analysis)
{
    return analysis->facts->scope && analysis->facts->scope->has_thread_filter;
}

#endif
