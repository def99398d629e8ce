/* What one pass over a trace adds up to. */
#ifndef PROBESD_REPORTS_SUMMARY_SUMMARY_H
#define PROBESD_REPORTS_SUMMARY_SUMMARY_H

#include "model/scheduling.h"
#include "reader/ordered_reader.h"

enum {
    STRIP_PARTS = 50,
    MAX_LISTED_LOSSES = 10000, /* and gaps; those beyond are still counted */
};

struct name_count {
    const char *group;
    const char *name;
    uint64_t count;
};

struct cpu_count {
    uint64_t events;
    struct activity activity;
};

struct gap {
    uint32_t cpu;
    uint64_t start; /* 0 if no event came before it */
    uint64_t end;
};

typedef struct summary {
    const struct survey *survey;
    size_t top;     /* the length of rankings */
    uint64_t start; /* of the first record; both are 0 without any */
    uint64_t end;
    uint64_t event_count;
    GArray *events; /* struct name_count, the most frequent first */
    GArray *tracks; /* likewise */
    struct cpu_count *cpus[MAX_CPUS];

    uint64_t lost_count;
    bool has_uncounted_loss;
    uint64_t loss_count;
    uint64_t gap_count;
    GArray *losses; /* struct trace_loss */
    GArray *gaps;   /* struct gap */
    GStringChunk *strings;

    struct scheduling *scheduling;
    GPtrArray *by_running; /* the top struct thread_times */
    GPtrArray *by_waiting;
} Summary;

/* The reader must outlive it. */
Summary *summary_new(OrderedReader *reader, size_t top, GError **error);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* For each part of the trace, from 0 to 1: how busy a CPU was or, in a trace without switches, its
 * events as a share of the most that any CPU had. */
struct strips {
    double parts[MAX_CPUS][STRIP_PARTS];
};
struct strips *summary_strips(const Summary *summary);

/* `path` is the trace's, for the commands that the text suggests. The caller frees the result. */
char *summary_as_text(const Summary *summary, const char *path);
char *summary_as_json(const Summary *summary);

#endif
