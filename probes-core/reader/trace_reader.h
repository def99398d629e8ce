/* Reads a trace of ours or of Perfetto's in one pass. It shares no code with the writers, and its
 * memory does not grow with the length of the trace. */
#ifndef PROBESD_READER_TRACE_READER_H
#define PROBESD_READER_TRACE_READER_H

#include "reader/event.h"
#include "trace.pb-c.h"

#include <glib.h>
#include <stdio.h>

/* Either function may be NULL. What they are shown lasts until they return. */
struct trace_visitor {
    /* In the order of the file. */
    void (*packet)(const Pftrace__Packet *packet, void *data);
    /* In the order of time within each CPU, some time after the packet. */
    void (*event)(const struct trace_event *event, void *data);
    void *data;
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
