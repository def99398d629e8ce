#include "host/session_config.h"

#include "lib/error.h"
#include "lib/nearest.h"

#include "config/values.h"

#include <unistd.h>

enum {
    MAX_SOURCES = 256
};

/* A shared prefix alone would make linux.perf, which is another source, look like linux.kmsg. */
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

static const struct plugin *find_plugin(const struct registry *registry, const json_t *config,
                                        const struct validation *validation)
{
    const char *name = json_string_value(json_object_get(config, "name"));
    const struct plugin *plugin = name ? registry_find(registry, name) : NULL;

    if (!name) {
        fail(validation->error, EINVAL, "%s: \"name\" must be the name of a data source",
             validation->place->str);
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

json_t *plan_validate_source(const struct registry *registry, json_t *options, bool is_root,
                             const char *place, GError **error)
{
    g_autoptr(GString) path = g_string_new(place);
    struct validation validation = {.place = path, .is_root = is_root, .error = error};
    const struct plugin *plugin = find_plugin(registry, options, &validation);

    return plugin ? validate_object(&validation, options, plugin_options(plugin)) : NULL;
}

json_t *plan_validate(const struct registry *registry, json_t *config, bool is_root, GError **error)
{
    g_autoptr(GString) place = g_string_new(NULL);
    struct validation validation = {.place = place, .is_root = is_root, .error = error};
    g_autoptr(json_t) clean = validate_object(&validation, config, session_options);
    size_t index;
    json_t *source;

    json_object_del(clean, "$schema");
    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        json_t *options = json_object_get(source, "config");

        g_string_printf(place, "data_sources[%zu].config", index);
        if (json_object_set_new(
                source, "config",
                plan_validate_source(registry, options, is_root, place->str, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&clean);
}

bool plan_has_buffers(const struct plan *plan)
{
    return probesd_get(plan->options, "buffers")->count &&
           !probesd_get_bool(plan->options, "write_into_file");
}

bool plan_rotates(const struct plan *plan)
{
    return probesd_get_int(plan->options, "rotate_size_bytes") ||
           probesd_get_int(plan->options, "rotate_period_ms");
}

enum trigger_mode plan_trigger_mode(const struct plan *plan)
{
    const struct probesd_value *config = probesd_get(plan->options, "trigger_config");
    const enum trigger_mode mode = (enum trigger_mode)probesd_get_int(config, "trigger_mode");

    return mode == TRIGGER_STOP && probesd_get_bool(config, "use_clone_snapshot_if_available")
               ? TRIGGER_SNAPSHOT
               : mode;
}

bool plan_writes_series(const struct plan *plan)
{
    return plan_rotates(plan) || plan_trigger_mode(plan) == TRIGGER_SNAPSHOT;
}

static bool find_buffer(const struct plan *plan, struct planned_source *source, GError **error)
{
    const struct probesd_value *buffers = probesd_get(plan->options, "buffers");
    const char *name = probesd_get_string(source->options, "target_buffer_name");
    size_t index = *name ? 0 : source->buffer;

    while (*name && index < buffers->count &&
           strcmp(probesd_get_string(buffers->items[index], "name"), name) != 0)
        index++;
    source->buffer = (uint32_t)index;
    return index < buffers->count || !plan_has_buffers(plan) ||
           fail(error, EINVAL, "the target buffer of %s is not among the buffers",
                source->plugin->entry.name);
}

static bool check_output(const struct plan *plan, GError **error)
{
    const int64_t size_limit = probesd_get_int(plan->options, "max_file_size_bytes");
    const int64_t total_limit = probesd_get_int(plan->options, "max_total_size_bytes");
    int64_t memory_kb = (int64_t)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024) / 2;

    PROBESD_FOR_EACH (buffer, plan->options, "buffers")
        memory_kb -= probesd_get_int(buffer, "size_kb");
    if (plan_has_buffers(plan) && memory_kb < 0)
        return fail(error, EINVAL, "buffers: they would take over half of this machine's memory");
    if (plan_has_buffers(plan) && (plan_rotates(plan) || size_limit))
        return fail(error, EINVAL,
                    "rotation and max_file_size_bytes are for a session that streams; remove "
                    "buffers, or set write_into_file");
    if (plan_rotates(plan) && size_limit)
        return fail(
            error, EINVAL,
            "limit a session that rotates with max_total_size_bytes, not max_file_size_bytes");
    if (total_limit && (!plan_writes_series(plan) ||
                        total_limit < probesd_get_int(plan->options, "rotate_size_bytes")))
        return fail(error, EINVAL,
                    "max_total_size_bytes needs snapshot triggers, or rotation into pieces that "
                    "are smaller than it");
    if (plan_trigger_mode(plan) == TRIGGER_SNAPSHOT && !plan_has_buffers(plan))
        return fail(error, EINVAL,
                    "trigger_config: CLONE_SNAPSHOT needs buffers to take snapshots of");
    for (guint i = 0; i < plan->sources->len; i++)
        if (!find_buffer(plan, &g_array_index(plan->sources, struct planned_source, i), error))
            return false;
    return true;
}

static bool check_whole(const struct plan *plan, GError **error)
{
    if (plan->sources->len == 0)
        return fail(error, EINVAL, "nothing to record: the configuration has no \"data_sources\"");
    if (plan->sources->len > MAX_SOURCES)
        return fail(error, EINVAL, "data_sources: a session has at most %d", MAX_SOURCES);
    return check_output(plan, error);
}

struct plan *plan_of_valid(const struct registry *registry, json_t *clean)
{
    size_t index;
    json_t *source;
    struct plan *plan = g_new0(struct plan, 1);
    plan->json = clean;
    plan->options = values_new(clean, session_options);
    plan->sources = g_array_new(false, false, sizeof(struct planned_source));
    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        const json_t *options = json_object_get(source, "config");
        const struct plugin *plugin =
            registry_find(registry, json_string_value(json_object_get(options, "name")));
        const struct probesd_value *values = values_new(options, plugin_options(plugin));
        const struct planned_source planned = {plugin, values,
                                               (uint32_t)probesd_get_int(values, "target_buffer")};

        g_array_append_val(plan->sources, planned);
    }
    return plan;
}

struct plan *plan_new(const struct registry *registry, json_t *config, bool is_root, GError **error)
{
    json_t *clean = plan_validate(registry, config, is_root, error);
    struct plan *plan = clean ? plan_of_valid(registry, clean) : NULL;

    if (plan)
        plan->is_restricted = !is_root;
    if (plan && !check_whole(plan, error))
        g_clear_pointer(&plan, plan_free);
    return plan;
}

void plan_free(struct plan *plan)
{
    for (guint i = 0; i < plan->sources->len; i++)
        values_free(g_array_index(plan->sources, struct planned_source, i).options);
    g_array_unref(plan->sources);
    values_free(plan->options);
    json_decref(plan->json);
    g_free(plan);
}
