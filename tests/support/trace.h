/* A whole trace in memory, for tests to question. Here every text is terminated. */
#ifndef PROBESD_TESTS_TRACE_H
#define PROBESD_TESTS_TRACE_H

#include "support/trace_visitor.h"

enum track_event_type {
    TRACK_SLICE_BEGIN = 1,
    TRACK_SLICE_END = 2,
    TRACK_INSTANT = 3,
    TRACK_COUNTER_SAMPLE = 4,
};

struct track_event {
    uint64_t time;
    const char *track;
    enum track_event_type type;
    const char *name; /* empty if it has none */
    int64_t value;    /* a counter has one of these two */
    double real_value;
};

typedef struct trace {
    struct trace_summary summary;
    GPtrArray *events;       /* struct trace_event, by time */
    GPtrArray *track_events; /* struct track_event, in the order of the file */
    GPtrArray *losses;       /* struct trace_loss */
    GPtrArray *packets;      /* Pftrace__Packet: all but the bundles */
    size_t bundle_count;
    size_t bundles_after_loss; /* with lost_events set */
    GStringChunk *strings;
} Trace;

/* Fails the test unless the whole file can be read. */
Trace *trace_load(const char *path);
/* Lets the last packet be incomplete. */
Trace *trace_load_cut(const char *path);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* A name is "EVENT" or "GROUP/EVENT"; NULL stands for all. */
bool event_is(const struct trace_event *event, const char *name);
size_t trace_count(const Trace *trace, const char *name);
/* Returns the first such event from `*position` on and moves past it, or returns NULL. */
const struct trace_event *trace_next(const Trace *trace, const char *name, size_t *position);
/* Fails the test if there are too few. */
const struct trace_event *trace_nth(const Trace *trace, const char *name, size_t index);

#define FOR_EACH_EVENT(event, trace, name)                                              \
    for (size_t event##_position = 0, event##_once = 1; event##_once; event##_once = 0) \
        for (const struct trace_event *(event);                                         \
             ((event) = trace_next(trace, name, &event##_position));)

/* These fail the test if the field is missing or of another kind. A symbol has a text. */
uint64_t event_uint(const struct trace_event *event, const char *field);
int64_t event_int(const struct trace_event *event, const char *field);
const char *event_text(const struct trace_event *event, const char *field);

/* The sum of the "Lost data" counts of a stage, or of all for NULL. */
uint64_t trace_lost(const Trace *trace, const char *stage);
/* The events of a track, or the samples of a counter. Unref the array. */
GPtrArray *trace_track(const Trace *trace, const char *track);

#endif
