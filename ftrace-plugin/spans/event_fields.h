/* Finds the event and the fields that a span, a counter or a trigger names. */
#ifndef PROBESD_FTRACE_SPANS_EVENT_FIELDS_H
#define PROBESD_FTRACE_SPANS_EVENT_FIELDS_H

#include "spans/arguments.h"
#include "spans/event_queue.h"

#include <probesd/plugin.h>

struct event_search {
    struct probesd_source *source;
    int tracefs;
    const GPtrArray *catalog;
    GPtrArray *recorded; /* gets each event that is found */
    GError **error;
};

struct found_event {
    const char *name; /* the catalog's */
    struct format *format;
};

/* A field that holds one integer, or "common_cpu". A zeroed one reads as 0. */
struct event_number {
    struct integer integer;
    bool is_cpu;
    enum hashing hashing;
};

/* Finds the one tracepoint that the "event" of `entry` names. */
bool find_event(const struct event_search *search, const struct probesd_value *entry,
                struct found_event *event);
bool find_number(const struct event_search *search, const struct found_event *event,
                 const char *name, struct event_number *number);
/* Appends to an array of argument_fields_new. */
bool find_argument(const struct event_search *search, const struct found_event *event,
                   const char *name, GArray *fields);

static inline uint64_t event_number_read(const struct event_number *number,
                                         const struct queued_event *event)
{
    return number->is_cpu ? event->cpu : read_integer(&number->integer, event->record.bytes);
}

#endif
