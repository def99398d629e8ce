/* The entries of `event_triggers`. Each has a small instance to itself, in which the kernel's
 * filter picks out the events that fire it. */
#ifndef PROBESD_FTRACE_TRIGGERS_EVENT_TRIGGERS_H
#define PROBESD_FTRACE_TRIGGERS_EVENT_TRIGGERS_H

#include "config/instance_spec.h"
#include "spans/event_fields.h"

struct event_trigger {
    struct watcher watcher;
    struct instance_spec *spec;
    struct probesd_source *source;
    const char *name;
    uint16_t event_id;
};

/* Returns an array of struct event_trigger, or NULL. */
GArray *event_triggers_new(const struct event_search *search);

#endif
