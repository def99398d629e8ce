#include "host/plan.h"

#include "base/error.h"
#include "base/nearest.h"
#include "config/session_options.h"
#include "config/values.h"

enum {
    MOST_SOURCES = 256
};

static const struct plugin *find_plugin(const struct registry *registry, const json_t *config,
                                        const struct validation *validation)
{
    const char *name = json_string_value(json_object_get(config, "name"));
    const struct plugin *plugin = name ? registry_find(registry, name) : NULL;

    if (!name) {
        fail(validation->error, STATUS_BAD_USAGE, "%s: \"name\" must be the name of a data source",
             validation->place->str);
    } else if (!plugin) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();

        for (guint i = 0; i < registry->plugins->len; i++)
            g_ptr_array_add(
                names, (void *)((const struct plugin *)registry->plugins->pdata[i])->entry.name);
        g_autofree char *hint =
            suggest_name(name, names, "see --list-plugins, or add its directory with --plugin-dir");
        fail(validation->error, STATUS_BAD_USAGE, "%s: no plugin provides \"%s\"%s",
             validation->place->str, name, hint);
    }
    return plugin;
}

json_t *plan_validate(const struct registry *registry, json_t *config, bool is_root, GError **error)
{
    g_autoptr(GString) place = g_string_new(NULL);
    struct validation validation = {.place = place, .is_root = is_root, .error = error};
    g_autoptr(json_t) clean = validate_object(&validation, config, session_options);
    size_t index;
    json_t *source;

    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        json_t *options = json_object_get(source, "config");

        g_string_printf(place, "data_sources[%zu].config", index);
        const struct plugin *plugin = find_plugin(registry, options, &validation);
        if (!plugin ||
            json_object_set_new(source, "config",
                                validate_object(&validation, options, plugin_options(plugin))) != 0)
            return NULL;
    }
    return g_steal_pointer(&clean);
}

static bool check_whole(const struct plan *plan, GError **error)
{
    if (plan->sources->len == 0)
        return fail(error, STATUS_BAD_USAGE,
                    "nothing to record: the configuration has no \"data_sources\"");
    if (plan->sources->len > MOST_SOURCES)
        return fail(error, STATUS_BAD_USAGE, "data_sources: a session has at most %d",
                    MOST_SOURCES);
    if (probesd_get(plan->options, "buffers")->count &&
        !probesd_get_bool(plan->options, "write_into_file"))
        return fail(error, STATUS_BAD_USAGE,
                    "buffers: not supported: remove the key, and the session streams to its output "
                    "and keeps everything");
    return true;
}

struct plan *plan_new(const struct registry *registry, json_t *config, bool is_root, GError **error)
{
    json_t *clean = plan_validate(registry, config, is_root, error);
    size_t index;
    json_t *source;

    if (!clean)
        return NULL;
    struct plan *plan = g_new0(struct plan, 1);
    plan->json = clean;
    plan->options = values_new(clean, session_options);
    plan->sources = g_array_new(false, false, sizeof(struct planned_source));
    json_array_foreach (json_object_get(clean, "data_sources"), index, source) {
        const json_t *options = json_object_get(source, "config");
        const struct plugin *plugin =
            registry_find(registry, json_string_value(json_object_get(options, "name")));
        const struct planned_source planned = {plugin, values_new(options, plugin_options(plugin))};

        g_array_append_val(plan->sources, planned);
    }
    if (!check_whole(plan, error))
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
