/* A session's configuration, validated against the host's and the plugins' options. */
#ifndef PROBESD_HOST_SESSION_CONFIG_H
#define PROBESD_HOST_SESSION_CONFIG_H

#include "config/session_options.h"
#include "host/registry.h"

struct planned_source {
    const struct plugin *plugin;
    const struct probesd_value *options;
    uint32_t buffer;
};

struct plan {
    json_t *json; /* in its one canonical spelling */
    const struct probesd_value *options;
    GArray *sources;
    bool is_restricted; /* its owner is not root */
};

/* Returns the canonical spelling of a configuration, which may be a partial one, or NULL. */
json_t *plan_validate(const struct registry *registry, json_t *config, bool is_root,
                      GError **error);

/* The same for the "config" of one data source, which messages call `place`. */
json_t *plan_validate_source(const struct registry *registry, json_t *options, bool is_root,
                             const char *place, GError **error);

/* Takes ownership of a canonical configuration, and does not check it as a whole. */
struct plan *plan_of_valid(const struct registry *registry, json_t *clean);
struct plan *plan_new(const struct registry *registry, json_t *config, bool is_root,
                      GError **error);
void plan_free(struct plan *plan);

/* Whether the trace is kept in memory rather than streamed. */
bool plan_has_buffers(const struct plan *plan);
bool plan_rotates(const struct plan *plan);
enum trigger_mode plan_trigger_mode(const struct plan *plan);
/* Whether it writes numbered files rather than one. */
bool plan_writes_series(const struct plan *plan);

#endif
