/* What a session needs of the kernel's side, as a list of control files and their values. Sessions
 * whose lists agree can share a ring. */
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

struct ring_spec {
    char *borrowed_name; /* NULL for a private instance, "" for the top level */
    const char *purpose; /* why it needs the top level, where the user did not ask for that */
    bool keeps_history;
    uint32_t drain_period_ms;
    GArray *settings;  /* in the order of writing */
    GPtrArray *events; /* not part of what must agree: a ring records the union */
};

struct ring_spec *ring_spec_new(const char *borrowed_name);
void ring_spec_free(struct ring_spec *spec);
/* Replaces the value if the file is already in the list. */
void ring_spec_set(struct ring_spec *spec, enum setting_kind kind, const char *file,
                   const char *value);
void ring_spec_set_number(struct ring_spec *spec, enum setting_kind kind, const char *file,
                          int64_t value);
/* Returns NULL if the file is not in the list. */
const char *ring_spec_get(const struct ring_spec *spec, const char *file);
/* Whether its ring, with the events off, costs nothing and is likely to suit another session. */
bool ring_spec_is_reusable(const struct ring_spec *spec);
/* Equal for specs that can share a ring. */
char *ring_spec_key(const struct ring_spec *spec);

#endif
