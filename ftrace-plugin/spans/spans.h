/* What a session's spans share: the way from its pages to the pairing, and from there to tracks. It
 * is a second pass over the pages, so that a session without spans or probes pays nothing. */
#ifndef PROBESD_FTRACE_SPANS_SPANS_H
#define PROBESD_FTRACE_SPANS_SPANS_H

#include "spans/arguments.h"
#include "spans/pairing.h"
#include "spans/processes.h"

#include <probesd/plugin.h>
#include <probesd/tracks.h>
#include <pthread.h>

/* A time to settle up to, after which nothing more comes. */
#define SPANS_END UINT64_MAX

/* Its members are for the event loop before the first page, and for callbacks after. */
struct spans {
    struct probesd_source *source;
    struct probesd_writer *writer;
    const struct probesd_track_service *tracks;
    struct event_queue *queue;
    struct pairing *pairing;
    struct thread_groups *processes;
    struct arguments arguments;
    GPtrArray *rules;     /* the struct span_rule of its users, which it frees */
    uint64_t event_count; /* of those that they wrote */
    bool follows_processes;
    bool lacks_cpus; /* a filter leaves some out */
    pthread_mutex_t lock;
};

/* At the start of what a user of the spans subscribes with. */
struct span_rule {
    void (*free)(struct span_rule *rule);
    /* Writes what it has gathered; may be NULL. */
    void (*flush)(struct span_rule *rule, bool is_last);
};

struct spans *spans_new(struct probesd_source *source);
void spans_free(struct spans *spans);

/* For slices on threads' tracks. Adds the event that it needs to `recorded`. */
void spans_follow_processes(struct spans *spans, int tracefs, GPtrArray *recorded);
/* The track of that name which belongs to the thread, or to the machine if its process is unknown.
 */
struct probesd_track_key spans_thread_track(struct spans *spans, int32_t thread, const char *name,
                                            uint32_t lane);
/* Writes an event with the arguments that have been gathered. */
void spans_write(struct spans *spans, const struct probesd_track_key *track, uint64_t time,
                 int kind, const char *name);

/* On any thread. Every CPU has been read up to `time`, so the events before it can be paired. What
 * has ended by then is handed to the output. */
void spans_settle(struct spans *spans, uint64_t time);

#endif
