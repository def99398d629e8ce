/* A session's configuration, validated against the host's and the plugins' options. */
#ifndef PROBESD_HOST_SESSION_CONFIG_H
#define PROBESD_HOST_SESSION_CONFIG_H

#include "config/session_options.h"
#include "host/registry.h"

struct source_config {
    const struct plugin *plugin;
    const struct probesd_value *options;
    uint32_t buffer;
};

struct session_config {
    json_t *json; /* in its one canonical spelling */
    const struct probesd_value *options;
    GArray *sources;
    bool is_restricted; /* its owner is not root */
};

/* Returns the canonical spelling of a configuration, which may be a partial one, or NULL. */
json_t *config_validate(const struct registry *registry, json_t *given, bool is_root,
                        GError **error);

/* The same for the "config" of one data source, which messages call `place`. */
json_t *config_validate_source(const struct registry *registry, json_t *options, bool is_root,
                               const char *place, GError **error);

/* Takes ownership of a canonical configuration, and does not check it as a whole. */
struct session_config *session_config_of_valid(const struct registry *registry, json_t *clean);
struct session_config *session_config_new(const struct registry *registry, json_t *given,
                                          bool is_root, GError **error);
void session_config_free(struct session_config *config);

/* Whether the trace is kept in memory rather than streamed. */
bool config_has_buffers(const struct session_config *config);
bool config_rotates(const struct session_config *config);
/* The size at which it begins a new file, or 0. */
uint64_t config_rotation_size(const struct session_config *config);
enum trigger_mode config_trigger_mode(const struct session_config *config);
/* Whether it writes numbered files rather than one. */
bool config_writes_series(const struct session_config *config);

#endif
