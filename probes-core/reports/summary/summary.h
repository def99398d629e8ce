/* What one pass over a trace adds up to. */
#ifndef PROBESD_REPORTS_SUMMARY_SUMMARY_H
#define PROBESD_REPORTS_SUMMARY_SUMMARY_H

#include "lib/cpus.h"
#include "model/activity.h"
#include "model/worst.h"
#include "reports/analysis.h"
#include "reports/histogram.h"

enum {
    STRIP_PARTS = 50,
    MAX_LISTED_LOSSES = 10000, /* and gaps; those beyond are still counted */
};

struct name_count {
    const char *group;
    const char *name;
    uint64_t count;
};

struct cpu_summary {
    uint64_t events;
    struct activity event_activity;
    uint64_t busy;
    uint64_t known; /* busy, idle, or with a thread that the filter leaves out */
    struct activity busy_activity;
};

struct thread_times {
    const struct thread *thread;
    uint64_t running;
    uint64_t unfinished; /* in runs of which the trace lacks an end; not part of `running` */
    uint64_t runs;
    uint64_t waiting;
    uint64_t waits;
    uint64_t longest_wait;
    uint64_t unknown;
};

struct wakeup {
    uint64_t latency;
    uint64_t woken_at;
    uint32_t cpu; /* where it ran in the end */
    struct thread_identity thread;
    struct thread_identity waker;
    struct thread_identity predecessor; /* which had the CPU until then */
};

struct gap {
    uint32_t cpu;
    uint64_t start; /* 0 if no event came before it */
    uint64_t end;
};

typedef struct summary {
    Analysis *analysis;
    size_t top; /* the length of rankings */
    uint64_t start;
    uint64_t end;
    uint64_t scheduling_from; /* before this, as at the start of a ring, no state counts */
    uint64_t event_count;
    GArray *events; /* struct name_count, the most frequent first */
    GArray *tracks; /* likewise */
    struct cpu_summary *cpus[MAX_CPUS];

    uint64_t loss_count;
    uint64_t gap_count;
    GArray *losses; /* struct trace_loss */
    GArray *gaps;   /* struct gap */

    GArray *times;         /* struct thread_times, by the thread's index */
    GPtrArray *by_running; /* the top of those */
    GPtrArray *by_waiting;
    uint64_t wakeup_count;
    uint64_t wakeup_total;
    struct histogram wakeup_histogram;
    struct worst worst_wakeups; /* struct wakeup */
} Summary;

/* Runs the analysis, which must outlive it. */
Summary *summary_new(Analysis *analysis, size_t top, GError **error);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

static inline bool summary_has_switches(const Summary *summary)
{
    return scheduling_coverage(summary->analysis->scheduling)->has_switches;
}

static inline uint64_t summary_unknown_time(const Summary *summary, const struct cpu_summary *cpu)
{
    const uint64_t counted = summary->end - summary->scheduling_from;

    return counted - MIN(counted, cpu->known);
}

/* For each part of the trace, from 0 to 1: how busy a CPU was or, in a trace without switches, its
 * events as a share of the most that any CPU had. */
struct strips {
    double parts[MAX_CPUS][STRIP_PARTS];
};
struct strips *summary_strips(const Summary *summary);

/* `path` is the trace's, for the commands that the text suggests. The caller frees the result. */
char *summary_as_text(const Summary *summary, const char *path);
json_t *summary_as_json(const Summary *summary);

#endif
