/* Turns event_triggers and latency_triggers into watchers. */
#ifndef PROBESD_FTRACE_TRIGGERS_TRIGGER_RULES_H
#define PROBESD_FTRACE_TRIGGERS_TRIGGER_RULES_H

#include "config/instance_spec.h"
#include "triggers/watcher.h"

/* A ring in which the kernel's filter picks out the events that fire one trigger. */
struct tripwire {
    struct ring_spec *spec;
    struct watcher *watcher;
};

/* Returns NULL if there are no latency triggers, or with an error. Adds their events to `recorded`.
 */
struct watcher *latency_watcher_new(struct probesd_source *source, int tracefs,
                                    const GPtrArray *catalog, GPtrArray *recorded, GError **error);
/* Appends a struct tripwire for each event trigger, and adds their events to `recorded`. */
bool tripwires_plan(struct probesd_source *source, int tracefs, const GPtrArray *catalog,
                    GPtrArray *recorded, GArray *tripwires, GError **error);

#endif
