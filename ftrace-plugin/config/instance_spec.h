/* What a session needs of the kernel's side, as a list of control files and their values. Sessions
 * whose lists agree can share an instance. */
#ifndef PROBESD_FTRACE_CONFIG_INSTANCE_SPEC_H
#define PROBESD_FTRACE_CONFIG_INSTANCE_SPEC_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum setting_kind {
    SETTING_NEEDED,
    SETTING_SIZE,   /* needed too, but not worth refusing to share the one top level for */
    SETTING_TUNING, /* a kernel may lack it or refuse it */
};

struct setting {
    enum setting_kind kind;
    char *file;
    char *value;
};

struct instance_spec {
    char *borrowed_name; /* NULL for a private instance, "" for the top level */
    const char *purpose; /* why it needs the top level, where the user did not ask for that */
    bool keeps_history;
    bool takes_markers; /* every program's writes to trace_marker fail if it refuses one */
    GArray *cpus;       /* those to read, where tracing_cpumask does not choose them; or NULL */
    uint32_t drain_period_ms;
    GArray *settings; /* in the order of writing */
    GPtrArray *stack_events;
    /* With these, perf records the events for those cgroups, and the instance only checks filters.
     */
    GPtrArray *cgroups;
    GArray *cgroup_threads;
    GPtrArray *events; /* not part of what must agree: an instance records the union */
};

struct instance_spec *instance_spec_new(const char *borrowed_name);
void instance_spec_free(struct instance_spec *spec);
/* Replaces the value if the file is already in the list. */
void instance_spec_set(struct instance_spec *spec, enum setting_kind kind, const char *file,
                       const char *value);
void instance_spec_set_number(struct instance_spec *spec, enum setting_kind kind, const char *file,
                              int64_t value);
/* Returns NULL if the file is not in the list. */
const char *instance_spec_get(const struct instance_spec *spec, const char *file);
/* Returns NULL if the event has none. */
const char *instance_spec_filter(const struct instance_spec *spec, const char *event);
/* Whether its instance, with the events off, costs nothing and is likely to suit another session.
 */
bool instance_spec_is_reusable(const struct instance_spec *spec);
/* Equal for specs that can share an instance. */
char *instance_spec_key(const struct instance_spec *spec);

#endif
