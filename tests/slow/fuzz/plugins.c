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

struct source_config source_from_json(const char *source)
{
    g_autofree char *text = g_strdup_printf("{'data_sources': [{'config': %s}]}", source);
    g_autoptr(json_t) json = json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
    g_autoptr(GError) error = NULL;
    static GSList *configs;
    struct session_config *config = session_config_new(staged_plugins(), json, true, &error);

    g_assert_no_error(error);
    configs = g_slist_prepend(configs, config);
    return g_array_index(config->sources, struct source_config, 0);
}

void run_source(const struct source_config *config, void (*once_started)(FakeHost *, void *data),
                void *data)
{
    const struct probesd_plugin *plugin = &config->plugin->entry;
    g_autoptr(FakeHost) host = fake_host_new(config->options);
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
