/* linux.perf: which code ran, which code waited, and which code caused an event. */
#include "perf/collector.h"

#include <probesd/topics.h>

struct perf {
    struct settings settings;
    struct collector *collector;
    bool is_left_out; /* by ignore_open_failure */
};

static int report(struct probesd_source *source, struct perf *perf, const GError *error)
{
    if (error->code == EINVAL || !probesd_get_bool(perf->settings.config, "ignore_open_failure"))
        return probesd_fail(source, -error->code, "%s", error->message);
    probesd_log(source, PROBESD_LOG_WARNING, "left out: %s", error->message);
    perf->is_left_out = true;
    return 0;
}

static void on_stack_event(struct probesd_source *source, void *state, const void *message,
                           size_t size)
{
    const struct perf *perf = state;
    g_autofree char *text = g_strndup(message, size);
    g_auto(GStrv) words = g_strsplit(text, " ", 3);
    g_autoptr(GError) error = NULL;

    if (perf->collector && g_strv_length(words) >= 2 &&
        !collector_add_event(perf->collector, words[1], g_ascii_strtoull(words[0], NULL, 10),
                             words[2], &error))
        probesd_log(source, PROBESD_LOG_WARNING, "%s will have no user frames: %s", words[1],
                    error->message);
}

static int check(struct probesd_source *source, void *state)
{
    struct perf *perf = state;
    const struct settings *settings = &perf->settings;
    g_autoptr(GError) error = NULL;

    if (!settings_init(&perf->settings, source, &error))
        return report(source, perf, error);
    if (settings->event_stacks)
        source->host->subscribe(source, PROBESD_TOPIC_STACK_EVENTS, on_stack_event);
    if (settings->frequency)
        probesd_log(source, PROBESD_LOG_INFO, "samples %s at %u Hz", settings->counters[0].name,
                    (unsigned)settings->frequency);
    return 0;
}

static int setup(struct probesd_source *source, void *state)
{
    struct perf *perf = state;
    g_autoptr(GError) error = NULL;

    if (!perf->is_left_out)
        perf->collector = collector_new(&perf->settings, &error);
    return error ? report(source, perf, error) : 0;
}

static int start(struct probesd_source *source, void *state)
{
    const struct perf *perf = state;
    g_autoptr(GError) error = NULL;

    if (perf->collector && !collector_start(perf->collector, &error))
        return probesd_fail(source, -error->code, "%s", error->message);
    return 0;
}

static int drain(const struct perf *perf, uint64_t ticket, bool is_stop)
{
    if (!perf->collector)
        return 0;
    collector_flush(perf->collector, ticket, is_stop);
    return PROBESD_PENDING;
}

static int flush(struct probesd_source *source G_GNUC_UNUSED, void *state, uint64_t ticket)
{
    return drain(state, ticket, false);
}

static int stop(struct probesd_source *source G_GNUC_UNUSED, void *state, uint64_t ticket)
{
    return drain(state, ticket, true);
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct perf *perf = state;

    g_clear_pointer(&perf->collector, collector_free);
    settings_clear(&perf->settings);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.perf",
    .help = "Stacks of threads that run, block or wake others, and counters",
    .options = perf_options,
    .state_size = sizeof(struct perf),
    .flags = PROBESD_ESSENTIAL,
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .setup = setup,
    .start = start,
    .flush = flush,
    .stop = stop,
    .destroy = destroy,
};
