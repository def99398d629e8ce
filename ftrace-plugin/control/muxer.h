/* The muxer gives sessions whose settings agree the same instance, with its readers, which records
 * the union of their events. All of it is for the event loop. */
#ifndef PROBESD_FTRACE_CONTROL_MUXER_H
#define PROBESD_FTRACE_CONTROL_MUXER_H

#include "config/instance_spec.h"
#include "control/interference.h"
#include "readers/cgroup_pipe.h"
#include "readers/cpu_reader.h"

struct shared_instance {
    char *key;
    struct instance *instance;
    struct interference interference;
    struct page_layout layout;
    struct cgroup_pipes *cgroup_pipes; /* where the pages come from, if not from the instance */
    struct reader_settings reading;
    GArray *cpus;            /* those to read, or NULL for all */
    GPtrArray *readers;      /* only grows, so an index means the same reader to every sink */
    GHashTable *event_users; /* the enabled events, each with its count */
    guint users;
    guint recording_users;
    guint marker_users;
    bool traces_functions;
};

/* Finds or makes an instance for `spec`, and enables its events. */
struct shared_instance *muxer_join(struct probesd_source *source, int tracefs,
                                   const struct instance_spec *spec, GError **error);
/* The last user to leave removes it. */
bool muxer_leave(struct shared_instance *shared, const struct instance_spec *spec, GError **error);

/* Making and removing an instance take a tenth of a second. From now on one that has lost its last
 * user is kept for the next, until muxer_free_unused. It records nothing, but its events stay on
 * until muxer_disable_unused_events: the kernel makes whoever enables one just after a disabling
 * wait for RCU. */
void muxer_enable_cache(void);
void muxer_disable_unused_events(void);
bool muxer_free_unused(GError **error);

bool muxer_start(struct shared_instance *shared, const struct instance_spec *spec, GError **error);
void muxer_stop(struct shared_instance *shared, const struct instance_spec *spec);

enum cpu_search {
    ONLINE_CPUS,
    CPUS_WITH_EVENTS, /* dearer, and finds those that have gone offline again */
};

/* Starts readers for the CPUs that have none. */
bool muxer_add_new_cpus(struct shared_instance *shared, enum cpu_search search, GError **error);

#endif
