#include "control/live.h"

#include "config/options.h"
#include "config/selection.h"
#include "control/request.h"
#include "control/scope.h"
#include "control/sink.h"
#include "control/stats_packet.h"
#include "control/syscall_paths.h"
#include "formats/translation.h"
#include "lib/files.h"
#include "tracefs/leftovers.h"

#include <probesd/topics.h>

enum {
    /* tracefs does not announce a new CPU. Its events wait in its buffer until it is noticed. */
    CHECK_PERIOD_MS = 1000,
    CHECKS_PER_FULL_CHECK = 10,
    /* How soon a span is written, and its trigger fired, after it has ended. */
    PAIRING_PERIOD_MS = 100,
};

struct live {
    struct probesd_source *source;
    struct request request;
    struct table *table;
    struct syscall_paths *syscall_paths;
    GPtrArray *sinks;
    guint checks;
    bool has_stopped;
};

static void describe_instance(struct probesd_source *source, const struct instance_spec *spec)
{
    if (!spec)
        return;
    probesd_log(source, PROBESD_LOG_INFO, "in %s:",
                !spec->borrowed_name   ? "a private instance"
                : *spec->borrowed_name ? spec->borrowed_name
                                       : "the top-level buffer");
    for (guint i = 0; i < spec->settings->len; i++) {
        const struct setting *setting = &g_array_index(spec->settings, struct setting, i);

        if (setting->kind != SETTING_TUNING)
            probesd_log(source, PROBESD_LOG_INFO, "  set %s to %s", setting->file, setting->value);
    }
    for (guint i = 0; i < spec->events->len; i++)
        probesd_log(source, PROBESD_LOG_INFO, "  record %s", (const char *)spec->events->pdata[i]);
}

struct live *live_new(struct probesd_source *source, GError **error)
{
    struct live *live = g_new0(struct live, 1);

    live->source = source;
    live->sinks = g_ptr_array_new();
    if (!request_resolve(&live->request, source, error)) {
        live_free(live);
        return NULL;
    }
    describe_instance(source, live->request.events);
    describe_instance(source, live->request.markers);
    describe_instance(source, live->request.graph);
    describe_instance(source, live->request.top_level);
    return live;
}

void live_free(struct live *live)
{
    uint64_t events = 0;

    for (guint i = 0; i < live->sinks->len; i++)
        events += sink_free(live->sinks->pdata[i]);
    events += live->request.spans ? live->request.spans->event_count : 0;
    if (live->has_stopped && !events)
        probesd_log(live->source, PROBESD_LOG_WARNING,
                    "none of the events occurred while it was recording");
    g_ptr_array_unref(live->sinks);
    g_clear_pointer(&live->syscall_paths, syscall_paths_free);
    g_clear_pointer(&live->table, translation_table_free);
    request_clear(&live->request);
    g_free(live);
}

static void clean_up_leftovers(const struct live *live)
{
    g_autoptr(GPtrArray) report = g_ptr_array_new_with_free_func(g_free);

    remove_leftovers(live->request.tracefs, report);
    for (guint i = 0; i < report->len; i++)
        probesd_log(live->source, PROBESD_LOG_WARNING, "after an earlier probesd: %s",
                    (const char *)report->pdata[i]);
}

static void add_system_calls(struct live *live)
{
    struct request *request = &live->request;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(g_free);

    translation_add_syscalls(live->source, live->table, request->tracefs, request->sliced_calls,
                             syscall_paths_are_wanted(live->source));
    live->syscall_paths =
        syscall_paths_new(live->source, request->tracefs, &request->syscalls, probes);
    translation_add_events(live->source, live->table, request->tracefs, probes);
    g_ptr_array_extend_and_steal(request->events->events, g_steal_pointer(&probes));
}

static bool build_table(struct live *live, GError **error)
{
    struct request *request = &live->request;
    const struct instance_spec *spec = request->events;
    const guint asked = request->decoded_events->len + request->sliced_calls->len;
    struct page_layout layout;

    if (!page_layout_read(request->tracefs, request->tracefs, &layout, error))
        return false;
    live->table = translation_new(live->source, layout.long_size);
    addresses_use_running_kernel(&live->table->addresses);
    translation_add_events(live->source, live->table, request->tracefs, request->decoded_events);
    add_system_calls(live);
    /* Events whose format is unusable are still enabled, so that their loss is counted. */
    live->table->counts_unknown =
        asked != request->decoded_events->len + request->sliced_calls->len || spec->keeps_history;
    if (!probes_create(request->probes, live->table, request->spans, error))
        return false;
    translation_finish(live->source, live->table, request->tracefs, "/proc/kallsyms");
    return true;
}

static bool add_watched_sink(struct live *live, const struct instance_spec *spec,
                             struct watcher *watcher, GError **error)
{
    const struct encoder_setup setup = {.source = live->source,
                                        .table = live->table,
                                        .watcher = watcher,
                                        .only_watches = watcher && spec != live->request.events};
    struct sink *sink =
        spec ? sink_new(live->request.tracefs, spec, &live->request.threads, &setup, error) : NULL;

    if (sink)
        g_ptr_array_add(live->sinks, sink);
    return !spec || sink;
}

static bool add_sink(struct live *live, const struct instance_spec *spec, GError **error)
{
    const struct spans *spans = spec == live->request.events ? live->request.spans : NULL;

    return add_watched_sink(live, spec, spans ? event_queue_watcher(spans->queue) : NULL, error);
}

bool live_setup(struct live *live, GError **error)
{
    struct request *request = &live->request;

    clean_up_leftovers(live);
    if (!build_table(live, error))
        return false;
    for (guint i = 0; i < request->event_triggers->len; i++) {
        struct event_trigger *trigger =
            &g_array_index(request->event_triggers, struct event_trigger, i);

        if (!add_watched_sink(live, trigger->spec, &trigger->watcher, error))
            return false;
    }
    /* Whatever the private instance refused, the top level either takes or refuses with a reason.
     */
    if (!add_sink(live, request->graph, NULL) &&
        !request_move_graph_to_top_level(request, live->source, error))
        return false;
    const bool needs_events = request->events->events->len || request->events->borrowed_name;
    return add_sink(live, request->top_level, error) && add_sink(live, request->markers, error) &&
           (!needs_events || add_sink(live, request->events, error));
}

/* The one with the tracepoints, if there are any. */
static const struct sink *main_sink(const struct live *live)
{
    return live->sinks->pdata[live->sinks->len - 1];
}

static void follow_new_cpus(const struct live *live, enum cpu_search search)
{
    for (guint i = 0; i < live->sinks->len; i++) {
        g_autoptr(GError) error = NULL;

        if (!sink_follow_new_cpus(live->sinks->pdata[i], search, &error))
            probesd_fail(live->source, 0, "%s", error->message);
    }
}

static void check_instances(const struct live *live, bool is_full_check)
{
    for (guint i = 0; i < live->sinks->len; i++)
        sink_check(live->sinks->pdata[i], is_full_check);
}

static void check_periodically(struct probesd_source *source G_GNUC_UNUSED, void *data)
{
    struct live *live = data;

    follow_new_cpus(live, ONLINE_CPUS);
    scope_write_new_threads(live->source->writer, &live->request, main_sink(live));
    check_instances(live, ++live->checks % CHECKS_PER_FULL_CHECK == 0);
}

void live_describe(const struct live *live)
{
    machine_names_write(live->table->machine_names, architecture_of_kernel(), live->source->writer);
    scope_write(live->source->writer, &live->request, main_sink(live));
}

/* Perfetto keeps one set of statistics for each CPU, so they are those of the main instance. */
static void write_stats(const struct live *live, enum stats_phase phase)
{
    write_ftrace_stats(live->source->writer, sink_instance(main_sink(live)), phase,
                       live->request.events->keeps_history);
}

static void ask_all(struct live *live, void (*ask)(struct sink *, struct pending_flush *),
                    uint64_t ticket)
{
    struct pending_flush *flush =
        pending_flush_new(live->source, ticket, live->request.spans, live->has_stopped);

    follow_new_cpus(live, ONLINE_CPUS);
    scope_write_new_threads(live->source->writer, &live->request, main_sink(live));
    for (guint i = 0; i < live->sinks->len; i++)
        ask(live->sinks->pdata[i], flush);
    pending_flush_unref(flush);
}

static void pair_events(struct probesd_source *source G_GNUC_UNUSED, void *live)
{
    ask_all(live, sink_flush, 0);
}

/* For the source that adds their user frames. */
static void publish_stack_events(const struct live *live)
{
    const struct instance_spec *spec = live->request.events;

    for (guint i = 0; i < spec->stack_events->len; i++) {
        const char *event = spec->stack_events->pdata[i];
        const char *filter = instance_spec_filter(spec, event);
        g_autofree char *path =
            g_strconcat("events/", probes_event_for_perf(live->request.probes, event), "/id", NULL);
        g_autofree char *id = file_read(live->request.tracefs, path);
        g_autofree char *message =
            id ? g_strjoin(" ", g_strchomp(id), event, filter ? filter : "", NULL) : NULL;

        if (message)
            live->source->host->publish(live->source, PROBESD_TOPIC_STACK_EVENTS, message,
                                        strlen(message) + 1);
        else
            probesd_log(live->source, PROBESD_LOG_WARNING,
                        "%s gets no user frames: cannot read its id: %s", event, g_strerror(errno));
    }
}

bool live_start(struct live *live, GError **error)
{
    for (guint i = 0; i < live->sinks->len; i++)
        sink_update_threads(live->sinks->pdata[i]);
    live_describe(live);
    probes_start(live->request.probes);
    for (guint i = 0; i < live->sinks->len; i++)
        if (!sink_start(live->sinks->pdata[i], error))
            return false;
    write_stats(live, STATS_AT_START);
    publish_stack_events(live);
    if (sink_thread_filter(main_sink(live)))
        thread_filter_start(sink_thread_filter(main_sink(live)));
    live->source->host->publish(live->source, PROBESD_TOPIC_THREADS, NULL, 0);
    live->source->host->watch_timer(live->source, CHECK_PERIOD_MS, check_periodically, live);
    if (live->request.spans)
        live->source->host->watch_timer(live->source, PAIRING_PERIOD_MS, pair_events, live);
    return true;
}

void live_flush(struct live *live, uint64_t ticket)
{
    check_instances(live, false);
    ask_all(live, sink_flush, ticket);
}

void live_stop(struct live *live, uint64_t ticket)
{
    live->has_stopped = true;
    check_instances(live, true);
    follow_new_cpus(live, CPUS_WITH_EVENTS);
    ask_all(live, sink_stop, ticket);
    probes_report_misses(live->request.probes);
    write_stats(live, STATS_AT_END);
}
