/* A ring is an instance with its readers. This is the muxer: sessions whose settings agree get the
 * same ring, which records the union of their events. All of it is for the event loop. */
#ifndef PROBESD_FTRACE_CONTROL_MUXER_H
#define PROBESD_FTRACE_CONTROL_MUXER_H

#include "config/instance_spec.h"
#include "control/interference.h"
#include "readers/cpu_reader.h"

struct ring {
    char *key;
    struct instance *instance;
    struct interference interference;
    struct reader_settings reading;
    GPtrArray *readers;      /* only grows, so an index means the same reader to every sink */
    GHashTable *event_users; /* the enabled events, each with its count */
    guint users;
    guint recording_users;
    guint marker_users;
    bool traces_functions;
};

/* Finds or makes a ring for `spec`, and enables its events. */
struct ring *ring_join(struct probesd_source *source, int tracefs, const struct ring_spec *spec,
                       GError **error);
/* The last user to leave removes it. */
bool ring_leave(struct ring *ring, const struct ring_spec *spec, GError **error);

/* Making and removing an instance take a tenth of a second. From now on one that has lost its last
 * user is kept for the next, until rings_free_unused. It records nothing, but its events stay on
 * until rings_disable_unused_events: the kernel makes whoever enables one just after a disabling
 * wait for RCU. */
void rings_keep_warm(void);
void rings_disable_unused_events(void);
bool rings_free_unused(GError **error);

bool ring_start(struct ring *ring, const struct ring_spec *spec, GError **error);
void ring_stop(struct ring *ring, const struct ring_spec *spec);

enum cpu_search {
    ONLINE_CPUS,
    CPUS_WITH_EVENTS, /* dearer, and finds those that have gone offline again */
};

/* Starts readers for the CPUs that have none. */
bool ring_add_new_cpus(struct ring *ring, enum cpu_search search, GError **error);

#endif
