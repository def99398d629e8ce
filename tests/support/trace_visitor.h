/* Shows a whole trace to callbacks, with each event decoded. */
#ifndef PROBESD_TESTS_TRACE_VISITOR_H
#define PROBESD_TESTS_TRACE_VISITOR_H

#include "reader/record.h"

#include <stdio.h>

struct trace_event {
    uint64_t time; /* by the clock that ftrace used */
    uint32_t cpu;
    int32_t pid; /* unknown in a compact event that no switch precedes */
    enum trace_event_form form;
    const char *group; /* empty in the forms that do not record it */
    const char *name;
    const struct trace_field *fields;
    size_t field_count;
};

/* Returns the first field of that name, or NULL. */
const struct trace_field *trace_event_field(const struct trace_event *event, const char *name);

/* Each function may be NULL. What they are shown lasts until they return. */
struct trace_visitor {
    /* In the order of the file, and all before the first event. */
    void (*packet)(const Pftrace__Packet *packet, void *data);
    /* In the order of time. */
    void (*event)(const struct trace_event *event, void *data);
    void *data;
    /* Only with `event`. */
    void (*loss)(const struct trace_loss *loss, void *data);
};

struct trace_summary {
    uint64_t packet_count;
    uint64_t unreadable_packets;
    uint64_t event_count; /* events are decoded only for a visitor that wants them */
    uint64_t unreadable_events;
    bool is_cut; /* it ends in the middle of a packet */
};

/* These fail if the input cannot be read or is not a sequence of packets; what came before the
 * fault is still visited. `name` is for messages. */
bool trace_read_stream(FILE *stream, const char *name, const struct trace_visitor *visitor,
                       struct trace_summary *summary, GError **error);
bool trace_read(const char *path, const struct trace_visitor *visitor,
                struct trace_summary *summary, GError **error);

#endif
