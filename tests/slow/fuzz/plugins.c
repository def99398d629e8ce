#include "slow/fuzz/plugins.h"

const struct registry *staged_plugins(void)
{
    static struct registry *registry;

    if (!registry) {
        g_autofree char *directory =
            g_canonicalize_filename(PLUGINS_FROM_BINDIR, g_getenv("PROBESD_BINDIR"));

        registry = registry_new();
        g_assert_true(registry_load_directory(registry, directory, false, NULL));
        g_assert_cmpuint(registry->plugins->len, >, 0);
    }
    return registry;
}

struct planned_source source_from_json(const char *config)
{
    g_autofree char *text = g_strdup_printf("{'data_sources': [{'config': %s}]}", config);
    g_autoptr(json_t) json = json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
    g_autoptr(GError) error = NULL;
    static GSList *plans;
    struct plan *plan = plan_new(staged_plugins(), json, true, &error);

    g_assert_no_error(error);
    plans = g_slist_prepend(plans, plan);
    return g_array_index(plan->sources, struct planned_source, 0);
}

void run_source(const struct planned_source *planned, void (*once_started)(FakeHost *, void *data),
                void *data)
{
    const struct probesd_plugin *plugin = &planned->plugin->entry;
    g_autoptr(FakeHost) host = fake_host_new(planned->options);
    struct probesd_source *source = &host->source;
    g_autofree void *state = g_malloc0(plugin->state_size);

    if ((!plugin->check || plugin->check(source, state) == 0) &&
        (!plugin->setup || plugin->setup(source, state) == 0) &&
        plugin->start(source, state) == 0) {
        once_started(host, data);
        if (plugin->flush)
            plugin->flush(source, state, 1);
        if (plugin->stop)
            plugin->stop(source, state, 2);
    } else {
        g_assert_cmpuint(host->messages->len, >, 0);
    }
    if (plugin->destroy)
        plugin->destroy(source, state);
    check_readable(host, host->counted_events);
}
