#include "control/request.h"

#include "config/filters.h"
#include "config/options.h"
#include "config/restrictions.h"
#include "config/selection.h"
#include "config/settings.h"
#include "control/syscall_paths.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "lib/tracefs.h"
#include "spans/setup.h"
#include "tracefs/catalog.h"
#include "tracefs/journal.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_PERFETTO_CPUS = 1024
};

static bool need_top_level(struct request *request, struct probesd_source *source,
                           const char *purpose, GError **error)
{
    if (request->top_level)
        return true;
    request->top_level = instance_spec_new("");
    request->top_level->purpose = purpose;
    request->top_level->takes_markers = true;
    return settings_add_buffer(request->top_level, source, request->tracefs, error);
}

static bool remove_name(GPtrArray *names, const char *name)
{
    guint index;

    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        return false;
    g_ptr_array_remove_index(names, index);
    return true;
}

bool request_move_graph_to_top_level(struct request *request, struct probesd_source *source,
                                     GError **error)
{
    g_clear_pointer(&request->graph, instance_spec_free);
    /* The top level gets every marker, so a copy would double them. */
    remove_name(request->events->events, "ftrace/print");
    g_clear_pointer(&request->markers, instance_spec_free);
    return need_top_level(request, source, "function_graph with these settings", error) &&
           settings_add_function_graph(request->top_level, source, &request->threads, error);
}

/* These files are at the top level alone, and yet limit the calls that every instance records. */
static bool has_global_graph_limits(int tracefs)
{
    static const char *const files[] = {"max_graph_depth", "set_graph_function",
                                        "set_graph_notrace", "tracing_thresh"};

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = file_read(tracefs, files[i]);

        /* An empty list shows a comment. */
        if (text && *text && *text != '#' && strcmp(text, "0\n") != 0)
            return true;
    }
    return false;
}

static bool check_function_hooks(GError **error)
{
    g_autofree char *is_enabled = file_read(AT_FDCWD, "/proc/sys/kernel/ftrace_enabled");

    return g_strcmp0(is_enabled, "0\n") != 0 ||
           fail(error, EPERM,
                "function tracing is switched off, and would record nothing; run: "
                "sysctl kernel.ftrace_enabled=1");
}

static bool place_function_graph(struct request *request, struct probesd_source *source,
                                 GError **error)
{
    const struct probesd_value *config = ftrace_config(source);
    const bool needs_top_level = probesd_get(config, "function_graph_roots")->count ||
                                 probesd_get_int(config, "function_graph_max_depth");
    g_autofree char *tracers = file_read(request->tracefs, "available_tracers");
    const int cause = errno;
    const char *borrowed = request->events->borrowed_name;

    if (!probesd_get_bool(config, "enable_function_graph"))
        return (!needs_top_level && !probesd_get(config, "function_filters")->count) ||
               fail(error, EINVAL, "function filters, roots and depth need enable_function_graph");
    if (!tracers && cause != ENOENT)
        return fail(error, EIO, "cannot read available_tracers: %s", g_strerror(cause));
    if (!tracers || !strstr(tracers, "function_graph"))
        return fail(error, ENOTSUP, "this kernel is built without CONFIG_FUNCTION_GRAPH_TRACER");
    if (!check_function_hooks(error))
        return false;
    add_name(request->decoded_events, "ftrace/funcgraph_entry");
    add_name(request->decoded_events, "ftrace/funcgraph_exit");
    if (borrowed)
        return (!*borrowed || !needs_top_level ||
                fail(error, EINVAL,
                     "function_graph's roots and depth do not work with instance_name")) &&
               settings_add_function_graph(request->events, source, &request->threads, error);
    if (needs_top_level || has_global_graph_limits(request->tracefs))
        return request_move_graph_to_top_level(request, source, error);
    request->graph = instance_spec_new(NULL);
    return settings_add_buffer(request->graph, source, request->tracefs, error) &&
           settings_add_function_graph(request->graph, source, &request->threads, error);
}

static void warn_of_absent_printk(const struct request *request, struct probesd_source *source)
{
    const struct instance_spec *spec = request->events;
    g_autofree char *option =
        g_strconcat("instances/", spec->borrowed_name, "/options/trace_printk_dest", NULL);
    g_autofree char *is_destination = file_read(request->tracefs, option);

    if (!spec->keeps_history && g_strcmp0(is_destination, "1\n") != 0 &&
        (has_name(spec->events, "ftrace/bprint") || has_name(spec->events, "ftrace/bputs")))
        probesd_log(source, PROBESD_LOG_WARNING,
                    "trace_printk writes to the top level, not to the instance \"%s\"; leave "
                    "instance_name out, or set its options/trace_printk_dest (Linux 6.12)",
                    spec->borrowed_name);
}

static bool place_markers(struct request *request, struct probesd_source *source, GError **error)
{
    GPtrArray *events = request->events->events;

    if (request->events->borrowed_name) {
        warn_of_absent_printk(request, source);
        return true;
    }
    const bool wants_bprint = remove_name(events, "ftrace/bprint");
    const bool wants_printk = remove_name(events, "ftrace/bputs") || wants_bprint;
    const bool can_copy = file_exists(request->tracefs, "options/copy_trace_marker");
    /* The settings that suit the other events may make an instance refuse markers. */
    const bool needs_own = request->cpus || request->threads.cgroups ||
                           probesd_get(ftrace_config(source), "tracefs_options")->count;
    const bool moves_markers =
        (wants_printk || !can_copy || needs_own) && remove_name(events, "ftrace/print");

    if (wants_printk || (moves_markers && !can_copy))
        return need_top_level(request, source, wants_printk ? "trace_printk" : "trace_marker",
                              error);
    if (!moves_markers)
        return true;
    request->markers = instance_spec_new(NULL);
    request->markers->takes_markers = true;
    add_name(request->markers->events, "ftrace/print");
    return settings_add_buffer(request->markers, source, request->tracefs, error);
}

/* What a preserved buffer holds was recorded by somebody else's choice of events. */
static void add_found_events(struct request *request, int instance)
{
    static const char *const always_on[] = {"ftrace/print", "ftrace/bprint", "ftrace/bputs"};
    g_autoptr(GPtrArray) found = catalog_of_enabled(instance);

    for (size_t i = 0; i < G_N_ELEMENTS(always_on); i++)
        add_name(request->decoded_events, always_on[i]);
    for (guint i = 0; i < found->len; i++)
        add_name(request->decoded_events, found->pdata[i]);
}

static bool choose_instance(struct request *request, const struct probesd_value *config,
                            GError **error)
{
    const char *name = probesd_get_string(config, "instance_name");
    const bool keeps_history = probesd_get_bool(config, "preserve_ftrace_buffer");

    request->events = instance_spec_new(*name || keeps_history ? name : NULL);
    request->events->keeps_history = keeps_history;
    if (!request->events->borrowed_name)
        return true;
    g_autofree char *path = instance_path(name);
    const bool is_name = !strchr(name, '/') && *name != '.';
    const int instance = is_name ? directory_open(request->tracefs, path) : -1;
    if (instance < 0 && is_name && errno != ENOENT)
        return fail(error, EIO, "cannot open %s in tracefs: %s", path, g_strerror(errno));
    if (instance < 0)
        return fail(error, EINVAL,
                    "tracefs has no instance \"%s\"; make it, or leave instance_name out", name);
    if (keeps_history)
        add_found_events(request, instance);
    close(instance);
    return true;
}

static bool resolve_spans_and_triggers(struct request *request, struct probesd_source *source,
                                       const GPtrArray *catalog, GError **error)
{
    const struct event_search search = {source, request->tracefs, catalog, request->decoded_events,
                                        error};

    return spans_resolve(&request->spans, &search) &&
           (request->event_triggers = event_triggers_new(&search));
}

/* Half of a pair would be a slice without an end, so a call whose entry and exit are filtered
 * differently keeps the form of its own events. */
static void choose_sliced_calls(struct request *request)
{
    const struct instance_spec *spec = request->events;

    for (guint i = 0; !request->syscalls.is_raw && i < request->syscalls.calls->len; i++) {
        const struct chosen_call *call = syscalls_at(&request->syscalls, i);

        if (call->is_asked_by_event || g_strcmp0(instance_spec_filter(spec, call->entry),
                                                 instance_spec_filter(spec, call->exit)) != 0)
            continue;
        remove_name(request->decoded_events, call->entry);
        remove_name(request->decoded_events, call->exit);
        g_ptr_array_add(request->sliced_calls, g_strdup(call->entry));
        g_ptr_array_add(request->sliced_calls, g_strdup(call->exit));
    }
}

static void warn_of_high_cpus(const struct request *request, struct probesd_source *source)
{
    g_autoptr(GArray) online = cpus_online();

    if (online->len && g_array_index(online, int, online->len - 1) >= MAX_PERFETTO_CPUS &&
        !request->cpus)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "Perfetto refuses a trace with events of CPU %d or above, which only probesctl "
                    "will read; leave them out with -M 0-%d",
                    MAX_PERFETTO_CPUS, MAX_PERFETTO_CPUS - 1);
}

bool request_resolve(struct request *request, struct probesd_source *source, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);

    request->sliced_calls = g_ptr_array_new_with_free_func(g_free);
    request->tracefs =
        tracefs_open(probesd_get_string(config, "tracefs_path"), TRACEFS_TO_RECORD, error);
    if (request->tracefs < 0 || !may_set_up(source, error) ||
        !settings_choose_cpus(config, request->tracefs, &request->cpus, error))
        return false;
    g_autoptr(GPtrArray) catalog = catalog_of_kernel(request->tracefs, error);
    if (!catalog || !(request->decoded_events = select_events(source, catalog, error)) ||
        !resolve_spans_and_triggers(request, source, catalog, error) ||
        !choose_instance(request, config, error) ||
        !threads_resolve(&request->threads, source, request->events->borrowed_name, error) ||
        !syscalls_select(&request->syscalls, source, catalog, request->decoded_events,
                         request->threads.cgroups, error))
        return false;

    struct instance_spec *spec = request->events;
    syscall_paths_set_copying(spec, source, request->tracefs);
    threads_limit_events(&request->threads, spec);
    for (guint i = 0; i < request->decoded_events->len; i++)
        g_ptr_array_add(spec->events, g_strdup(request->decoded_events->pdata[i]));
    if (probesd_get(config, "stack_events")->count ||
        probesd_get(config, "tracefs_options")->count) {
        add_name(request->decoded_events, "ftrace/kernel_stack");
        add_name(request->decoded_events, "ftrace/user_stack");
    }
    if (!(request->probes = probes_resolve(source, request->tracefs, spec->events, error)) ||
        !settings_add_buffer(spec, source, request->tracefs, error) ||
        !filters_add(spec, source, request->tracefs, &request->syscalls, error) ||
        !place_markers(request, source, error) || !place_function_graph(request, source, error))
        return false;
    choose_sliced_calls(request);
    warn_of_high_cpus(request, source);
    const bool has_thread_filter = instance_spec_get(spec, "set_event_pid") || spec->cgroups;
    if (!spans_check_filters(request->spans, has_thread_filter, request->cpus, error))
        return false;
    return spec->events->len || request->decoded_events->len ||
           fail(error, EINVAL, "nothing to record: name some events in ftrace_events, or with -e");
}

void request_clear(struct request *request)
{
    g_clear_pointer(&request->event_triggers, g_array_unref);
    g_clear_pointer(&request->spans, spans_free);
    g_clear_pointer(&request->probes, probes_free);
    g_clear_pointer(&request->events, instance_spec_free);
    g_clear_pointer(&request->graph, instance_spec_free);
    g_clear_pointer(&request->markers, instance_spec_free);
    g_clear_pointer(&request->top_level, instance_spec_free);
    g_clear_pointer(&request->cpus, g_array_unref);
    g_clear_pointer(&request->decoded_events, g_ptr_array_unref);
    g_ptr_array_unref(request->sliced_calls);
    syscalls_clear(&request->syscalls);
    threads_clear(&request->threads);
    if (request->tracefs >= 0)
        close(request->tracefs);
}
