/* One pass over a trace, for any number of consumers. Each subscribes to what it needs, before the
 * first record, and the rest of the trace is passed over. */
#ifndef PROBESD_REPORTS_ANALYSIS_H
#define PROBESD_REPORTS_ANALYSIS_H

#include "model/scheduling.h"
#include "reader/reader.h"
#include "reports/filter.h"

enum {
    RECENT_FUNCTIONS = 1024
};

struct known_function {
    const char *symbol; /* lasts as long as the reader */
    const char *name;
};

typedef struct analysis {
    Reader *reader;
    const struct trace_facts *facts;
    struct filter *filter;
    struct threads *threads;
    struct scheduling *scheduling; /* NULL unless somebody wants stretches */

    /* The times that the filter asks for. Subscribers get all records, and apply these themselves.
     */
    uint64_t from;
    uint64_t to;
    bool picks_threads; /* the filter leaves some out */
    /* What is missing between those times. */
    uint64_t lost_count;
    bool has_uncounted_loss;

    struct subscriptions *subscriptions;
    struct call_subscriptions *calls; /* for analysis_on_calls */
    GStringChunk *strings;
    struct known_function functions[RECENT_FUNCTIONS]; /* for match_function */
} Analysis;

/* The reader and the filter must outlive it. */
Analysis *analysis_new(Reader *reader, struct filter *filter);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

struct event_match {
    const struct kernel_event *event;
    struct thread *thread;                        /* that was running */
    const struct trace_field_type *const *fields; /* as asked for; NULL where the event lacks one */
};

typedef void event_fn(void *data, const struct event_match *match);
typedef void record_fn(void *data, const struct trace_record *record);

/* `events` is globs of group/name, and `fields` is names, both with spaces between. A field that
 * kernels name differently is written "old|new". Subscribers are called in the order in which they
 * subscribed. */
void analysis_on_events(Analysis *analysis, const char *events, const char *fields, event_fn *take,
                        void *data);
/* For any kind. RECORD_EVENT brings every event. */
void analysis_on_records(Analysis *analysis, enum record_kind kind, record_fn *take, void *data);
void analysis_on_stretches(Analysis *analysis, stretch_fn *take, void *data);
/* Frees a subscriber's state with the analysis. */
void analysis_on_release(Analysis *analysis, GDestroyNotify release, void *data);

static inline uint64_t match_number(const struct event_match *match, size_t field)
{
    return field_number(match->event, match->fields[field]);
}

/* These give a copy that lasts as long as the analysis. Equal texts have one address. */
const char *analysis_intern(Analysis *analysis, const char *text);
const char *analysis_intern_bytes(Analysis *analysis, struct wire text);
G_GNUC_PRINTF(2, 3) const char *analysis_format(Analysis *analysis, const char *format, ...);

/* Reads to the end of the trace. */
bool analysis_run(Analysis *analysis, GError **error);
/* Reads what a stream has ready, up to about `until`. Returns whether it got that far. */
bool analysis_advance(Analysis *analysis, uint64_t until, GError **error);

/* The part of the trace so far that the filter asks for. Both are 0 without any record. */
uint64_t analysis_start(const Analysis *analysis);
uint64_t analysis_end(const Analysis *analysis);

/* Whether -P and --comm leave the thread in. NULL stands for none, which they leave out. */
static inline bool analysis_wants_thread(const Analysis *analysis, const struct thread *thread)
{
    return !analysis->picks_threads ||
           (thread && filter_wants_thread(analysis->filter, thread->identity.id,
                                          thread->identity.process, thread->identity.name));
}

/* For a RECORD_LOSS or a RECORD_GAP: whether it is within the filter's times and CPUs. */
bool analysis_wants_loss(const Analysis *analysis, const struct trace_record *record);
/* Whether the kernel was asked for any of these events, or one of them occurred. */
bool analysis_has_events(const Analysis *analysis, const char *events);

#endif
