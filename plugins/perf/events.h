/* A source's perf events and the buffers that they write to. One thread at a time may use them. */
#ifndef PROBESD_PERF_EVENTS_H
#define PROBESD_PERF_EVENTS_H

#include "perf/record.h"
#include "perf/ring_buffer.h"
#include "perf/settings.h"

enum event_scope {
    SCOPE_SESSION, /* the session's threads and CPUs */
    SCOPE_THREADS, /* its threads, on every CPU */
    SCOPE_CPUS,    /* every thread, on its CPUs */
    SCOPE_MACHINE,
};

struct event_spec {
    const char *name;
    struct perf_event_attr attr;
    enum event_scope scope;
    enum record_type type; /* of its samples */
    const char *filter;    /* may be NULL or empty */
    uint32_t field_offset; /* of sample.field, with PERF_SAMPLE_RAW */
    const struct counter_spec *followers;
    uint32_t follower_count;
    bool is_rationed; /* it samples only as often as event_set_grant allows */
};

/* An event for each CPU, and for each followed thread or cgroup. */
struct event_set {
    struct event_spec spec;
    GPtrArray *events;
};

struct event {
    const struct event_set *set;
    uint64_t id; /* also of the copies that children inherit */
    int cpu;
    int32_t origin; /* the thread that it was opened for, or a negative number for a cgroup, or 0 */
    int64_t credit; /* the samples that a rationed one has left */
    uint32_t fd_count;
    int fds[1 + MAX_FOLLOWERS];
};

struct events;

/* Each CPU's buffer gets `ring_size` bytes, or less if the user may not lock that much. */
struct events *events_new(const struct settings *settings, size_t ring_size, GError **error);
void events_free(struct events *events);
/* Of struct ring_buffer, all of one size. */
GArray *events_rings(const struct events *events);

/* The set records at once if the events are enabled. */
struct event_set *events_add(struct events *events, const struct event_spec *spec, GError **error);
void events_remove(struct events *events, struct event_set *set);
void events_enable(struct events *events);
void events_disable(struct events *events);
/* Closes all the events, which takes the kernel tens of milliseconds for each tracepoint. */
void events_close(struct events *events);

/* Returns NULL for an unknown id. */
struct event *events_find(const struct events *events, uint64_t id);
/* Call when the buffers have been read: forgets the events that were closed before that. */
void events_forget_closed(struct events *events);
/* Opens the events again on each CPU that has come back online, and adds a RECORD_LOST for it. */
bool events_check_cpus(struct events *events, GArray *records, GError **error);
/* Whether only threads were followed, and all of them have exited. */
bool events_have_ended(const struct events *events);

/* For a set that does not follow threads. The kernel cannot change a filter, so this replaces the
 * events. */
bool event_set_refilter(struct events *events, struct event_set *set, const char *filter,
                        GError **error);
/* Lets each event of a rationed set take up to `credit` samples from now on. */
void event_set_grant(struct event_set *set, int64_t credit);
bool event_set_has_run_out(const struct event_set *set);

#endif
