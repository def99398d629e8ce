/* Reads a trace in the order of time, over all CPUs and tracks. It goes through the file twice, and
 * holds only the few blocks that span the moment that it has reached. */
#ifndef PROBESD_READER_ORDERED_READER_H
#define PROBESD_READER_ORDERED_READER_H

#include "reader/payload.h"
#include "reader/survey.h"
#include "reader/track_point.h"

enum record_kind {
    RECORD_EVENT,
    RECORD_GAP,  /* the exact place on a CPU where events are missing */
    RECORD_LOSS, /* the host's count of what was lost in one or more gaps, or elsewhere */
    RECORD_POINT,
};

struct trace_record {
    enum record_kind kind;
    uint64_t time;                 /* by the boot clock, where the trace relates it to ftrace's */
    const struct raw_event *event; /* also for a gap */
    struct trace_loss loss;
    struct track_point point;
};

struct reading_faults {
    uint64_t unreadable_events;
    uint64_t misordered_records; /* whose times go back within a CPU's own events */
};

typedef struct ordered_reader OrderedReader;

/* "-" is standard input. */
OrderedReader *ordered_reader_open(const char *path, GError **error);
void ordered_reader_free(OrderedReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderedReader, ordered_reader_free)

const char *ordered_reader_name(const OrderedReader *reader);
const struct survey *ordered_reader_survey(const OrderedReader *reader);
/* Of what has been read so far. */
const struct reading_faults *ordered_reader_faults(const OrderedReader *reader);

/* The record lasts until the next call. Returns NULL at the end, and when it sets `error`. */
const struct trace_record *ordered_reader_next(OrderedReader *reader, GError **error);
/* The fields of the latest record's event, or NULL if they are broken. */
struct field_list *ordered_reader_decode(OrderedReader *reader);

#endif
