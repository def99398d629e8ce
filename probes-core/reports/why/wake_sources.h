/* What a waking came from: a thread, or the timer or the device behind an interrupt. */
#ifndef PROBESD_REPORTS_WHY_WAKE_SOURCES_H
#define PROBESD_REPORTS_WHY_WAKE_SOURCES_H

#include "reports/analysis.h"

/* Why a thread was in a state. */
enum cause {
    CAUSE_UNKNOWN,
    CAUSE_THREAD,
    CAUSE_LOCAL_PEER, /* a thread that sent a packet within this machine */
    CAUSE_TIMER,
    CAUSE_DISK,
    CAUSE_NETWORK,
    CAUSE_INTERRUPT,
    CAUSE_TRACE_END,
    /* These come from stacks and from other threads' states, and not from wakings. */
    CAUSE_PAGE_FAULT,
    CAUSE_NOT_STARTED,
    CAUSE_COMPUTING,
    CAUSE_BUSY_CPU,
    CAUSE_THROTTLING,
    CAUSE_COUNT,
};

struct wake_source {
    enum cause cause;
    struct thread *thread; /* for CAUSE_THREAD and CAUSE_LOCAL_PEER */
};

struct wake_sources;

struct wake_sources *wake_sources_new(Analysis *analysis);
void wake_sources_free(struct wake_sources *sources);

/* For the waking that the analysis has just read. */
struct wake_source wake_source_of(const struct wake_sources *sources, const struct waking *waking,
                                  uint64_t time);
/* For a waking in an interrupt, where the trace has stacks but not the interrupts' events. */
enum cause cause_by_stacks(const struct trace_stack *blocked, const struct trace_stack *waker);

/* The last time within these at which a cgroup with a CPU quota got more of it, or 0. */
uint64_t last_quota_refill(const struct wake_sources *sources, uint64_t from, uint64_t to);

#endif
