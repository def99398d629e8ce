/* A live session's configuration, resolved against this kernel into the instances that it needs.
 * Making one changes nothing. */
#ifndef PROBESD_FTRACE_CONTROL_REQUEST_H
#define PROBESD_FTRACE_CONTROL_REQUEST_H

#include "config/syscalls.h"
#include "config/threads.h"
#include "probes/probes.h"
#include "triggers/event_triggers.h"

struct request {
    int tracefs;
    GPtrArray *decoded_events; /* all that the table needs, but for the probes and: */
    GPtrArray *sliced_calls;   /* events of calls that are written as those of raw_syscalls */
    struct syscalls syscalls;
    struct probes *probes;
    struct threads threads;
    GArray *event_triggers;
    /* Any of these may be NULL. */
    struct spans *spans;
    GArray *cpus; /* the chosen ones */
    struct instance_spec *events;
    struct instance_spec *markers; /* where `events` does not suit them */
    struct instance_spec *graph; /* function_graph in a private instance, which needs Linux 6.11 */
    struct instance_spec *top_level; /* what is offered nowhere else */
};

/* Call request_clear whatever this returns. */
bool request_resolve(struct request *request, struct probesd_source *source, GError **error);
/* For a kernel that turns out to refuse `graph`. */
bool request_move_graph_to_top_level(struct request *request, struct probesd_source *source,
                                     GError **error);
void request_clear(struct request *request);

#endif
