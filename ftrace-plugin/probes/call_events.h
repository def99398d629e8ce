/* Writes the entries and returns of probed calls as events of their CPUs, for readers that go
 * through a trace in order of time. */
#ifndef PROBESD_FTRACE_PROBES_CALL_EVENTS_H
#define PROBESD_FTRACE_PROBES_CALL_EVENTS_H

#include "spans/spans.h"

/* The types of a KprobeEvent. */
enum call_edge {
    CALL_ENTRY = 1,
    CALL_RETURN = 2,
    CALL_INSTANT = 3,
};

#define NO_DURATION UINT64_MAX

struct call_events;

struct call_events *call_events_new(struct spans *spans);
void call_events_free(struct call_events *events);

void call_events_add_edge(struct call_events *events, const struct queued_event *event,
                          const char *function, enum call_edge edge, uint64_t duration);
/* An event of that name with the arguments that the spans have gathered, which it resets. */
void call_events_add_arguments(struct call_events *events, const struct queued_event *event,
                               const char *name);
void call_events_flush(struct call_events *events);

#endif
