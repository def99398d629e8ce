#include "host/session_config.h"

#include "config/values.h"
#include "host/missing_sources.h"
#include "lib/error.h"
#include "lib/nearest.h"
#include "output/rotation.h"

#include <unistd.h>

enum {
    MAX_SOURCES = 256
};

/* A shared prefix alone would make any source under "linux." look like another. */
static char *suggest_source(const struct registry *registry, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *ending = strrchr(name, '.');

    for (guint i = 0; i < registry->plugins->len; i++) {
        const char *known = ((const struct plugin *)registry->plugins->pdata[i])->entry.name;
        const char *known_ending = strrchr(known, '.');

        if (!ending || !known_ending || nearest_name(ending, &known_ending, 1))
            g_ptr_array_add(names, (void *)known);
    }
    return suggest_name(name, names, "see --list-plugins, or add its directory with --plugin-dir");
}

static const struct plugin *find_plugin(const struct registry *registry, const json_t *given,
                                        const struct validation *validation)
{
    const char *name = json_string_value(json_object_get(given, "name"));
    const struct plugin *plugin = name ? registry_find(registry, name) : NULL;

    if (!name) {
        fail(validation->error, EINVAL, "%s: \"name\" must be the name of a data source",
             validation->place->str);
    } else if (!plugin && missing_source_reason(name)) {
        fail(validation->error, EINVAL, "%s.name: probesd cannot record \"%.200s\": %s",
             validation->place->str, name, missing_source_reason(name));
    } else if (!plugin) {
        g_autofree char *hint = suggest_source(registry, name);

        fail(validation->error, EINVAL, "%s.name: no plugin provides \"%.200s\"%s",
             validation->place->str, name, hint);
    } else if (plugin->entry.flags & PROBESD_FOR_ROOT && !validation->is_root) {
        fail(validation->error, EINVAL, "%s: only root may use %s", validation->place->str, name);
        return NULL;
    }
    return plugin;
}

json_t *config_validate_source(const struct registry *registry, json_t *options, bool is_root,
                               const char *place, GError **error)
{
    g_autoptr(GString) path = g_string_new(place);
    struct validation validation = {.place = path, .is_root = is_root, .error = error};
    const struct plugin *plugin = find_plugin(registry, options, &validation);

    return plugin ? validate_object(&validation, options, plugin_options(plugin)) : NULL;
}

/* Before all else, since the keys around such a source, such as its producer's name, are often
 * refused too, and that would hide the reason. */
static bool has_no_missing_source(const struct registry *registry, const json_t *given,
                                  const struct validation *validation)
{
    const json_t *snake = json_object_get(given, "data_sources");
    const json_t *sources = snake ? snake : json_object_get(given, "dataSources");

    for (size_t i = 0; i < MAX(json_array_size(sources), 1); i++) {
        const json_t *source = json_is_array(sources) ? json_array_get(sources, i) : sources;
        const json_t *config = json_object_get(source, "config");
        const char *name = json_string_value(json_object_get(config, "name"));

        g_string_printf(validation->place, "data_sources[%zu].config", i);
        if (name && missing_source_reason(name) && !find_plugin(registry, config, validation))
            return false;
    }
    g_string_truncate(validation->place, 0);
    return true;
}

json_t *config_validate(const struct registry *registry, json_t *given, bool is_root,
                        GError **error)
{
    g_autoptr(GString) place = g_string_new(NULL);
    struct validation validation = {.place = place, .is_root = is_root, .error = error};
    g_autoptr(json_t) clean = has_no_missing_source(registry, given, &validation)
                                  ? validate_object(&validation, given, session_options)
                                  : NULL;
    size_t index;
    json_t *source;

    json_object_del(clean, "$schema");
    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        json_t *options = json_object_get(source, "config");

        g_string_printf(place, "data_sources[%zu].config", index);
        if (json_object_set_new(
                source, "config",
                config_validate_source(registry, options, is_root, place->str, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&clean);
}

bool config_has_buffers(const struct session_config *config)
{
    return probesd_get(config->options, "buffers")->count &&
           !probesd_get_bool(config->options, "write_into_file");
}

bool config_rotates(const struct session_config *config)
{
    return probesd_get_int(config->options, "rotate_size_bytes") ||
           probesd_get_int(config->options, "rotate_period_ms");
}

uint64_t config_rotation_size(const struct session_config *config)
{
    return config_rotates(config)
               ? rotation_file_size(
                     (uint64_t)probesd_get_int(config->options, "rotate_size_bytes"),
                     (uint64_t)probesd_get_int(config->options, "max_total_size_bytes"))
               : 0;
}

enum trigger_mode config_trigger_mode(const struct session_config *config)
{
    const struct probesd_value *triggers = probesd_get(config->options, "trigger_config");
    const enum trigger_mode mode = (enum trigger_mode)probesd_get_int(triggers, "trigger_mode");

    return mode == TRIGGER_STOP && probesd_get_bool(triggers, "use_clone_snapshot_if_available")
               ? TRIGGER_SNAPSHOT
               : mode;
}

bool config_writes_series(const struct session_config *config)
{
    return config_rotates(config) || config_trigger_mode(config) == TRIGGER_SNAPSHOT;
}

static bool find_buffer(const struct session_config *config, struct source_config *source,
                        GError **error)
{
    const struct probesd_value *buffers = probesd_get(config->options, "buffers");
    const char *name = probesd_get_string(source->options, "target_buffer_name");
    size_t index = *name ? 0 : source->buffer;

    while (*name && index < buffers->count &&
           strcmp(probesd_get_string(buffers->items[index], "name"), name) != 0)
        index++;
    source->buffer = (uint32_t)index;
    return index < buffers->count || !config_has_buffers(config) ||
           fail(error, EINVAL, "the target buffer of %s is not among the buffers",
                source->plugin->entry.name);
}

static bool check_output(const struct session_config *config, GError **error)
{
    const int64_t size_limit = probesd_get_int(config->options, "max_file_size_bytes");
    const int64_t total_limit = probesd_get_int(config->options, "max_total_size_bytes");
    int64_t memory_kb = (int64_t)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024) / 2;

    PROBESD_FOR_EACH (buffer, config->options, "buffers")
        memory_kb -= probesd_get_int(buffer, "size_kb");
    if (config_has_buffers(config) && memory_kb < 0)
        return fail(error, EINVAL, "buffers: they would take over half of this machine's memory");
    if (config_has_buffers(config) && (config_rotates(config) || size_limit))
        return fail(error, EINVAL,
                    "rotation and max_file_size_bytes are for a session that streams; remove "
                    "buffers, or set write_into_file");
    if (config_rotates(config) && size_limit)
        return fail(
            error, EINVAL,
            "limit a session that rotates with max_total_size_bytes, not max_file_size_bytes");
    if (total_limit && (!config_writes_series(config) ||
                        total_limit < probesd_get_int(config->options, "rotate_size_bytes")))
        return fail(error, EINVAL,
                    "max_total_size_bytes needs snapshot triggers, or rotation into files that "
                    "are smaller than it");
    if (config_trigger_mode(config) == TRIGGER_SNAPSHOT && !config_has_buffers(config))
        return fail(error, EINVAL,
                    "trigger_config: CLONE_SNAPSHOT needs buffers to take snapshots of");
    for (guint i = 0; i < config->sources->len; i++)
        if (!find_buffer(config, &g_array_index(config->sources, struct source_config, i), error))
            return false;
    return true;
}

static bool check_whole(const struct session_config *config, GError **error)
{
    if (config->sources->len == 0)
        return fail(error, EINVAL, "nothing to record: the configuration has no \"data_sources\"");
    if (config->sources->len > MAX_SOURCES)
        return fail(error, EINVAL, "data_sources: a session has at most %d", MAX_SOURCES);
    return check_output(config, error);
}

struct session_config *session_config_of_valid(const struct registry *registry, json_t *clean)
{
    size_t index;
    json_t *source;
    struct session_config *config = g_new0(struct session_config, 1);
    config->json = clean;
    config->options = values_new(clean, session_options);
    config->sources = g_array_new(false, false, sizeof(struct source_config));
    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        const json_t *options = json_object_get(source, "config");
        const struct plugin *plugin =
            registry_find(registry, json_string_value(json_object_get(options, "name")));
        const struct probesd_value *values = values_new(options, plugin_options(plugin));
        const struct source_config added = {plugin, values,
                                            (uint32_t)probesd_get_int(values, "target_buffer")};

        g_array_append_val(config->sources, added);
    }
    return config;
}

struct session_config *session_config_new(const struct registry *registry, json_t *given,
                                          bool is_root, GError **error)
{
    json_t *clean = config_validate(registry, given, is_root, error);
    struct session_config *config = clean ? session_config_of_valid(registry, clean) : NULL;

    if (config)
        config->is_restricted = !is_root;
    if (config && !check_whole(config, error))
        g_clear_pointer(&config, session_config_free);
    return config;
}

void session_config_free(struct session_config *config)
{
    for (guint i = 0; i < config->sources->len; i++)
        values_free(g_array_index(config->sources, struct source_config, i).options);
    g_array_unref(config->sources);
    values_free(config->options);
    json_decref(config->json);
    g_free(config);
}
