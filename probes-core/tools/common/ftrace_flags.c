#include "tools/common/ftrace_flags.h"

#include "lib/error.h"
#include "lib/units.h"
#include "tools/common/probe_flag.h"

static json_t *config_of(void *flags)
{
    return ((struct ftrace_flags *)flags)->config;
}

static bool take_switch(void *flags, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                        GError **error)
{
    return config_set(config_of(flags), flag->key, json_true(), error);
}

static bool take_text(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    return config_set(config_of(flags), flag->key, json_string(argument), error);
}

static bool take_size(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    gint64 kilobytes;

    return parse_size(argument, 1024, &kilobytes, error) &&
           config_set(config_of(flags), flag->key, json_integer(kilobytes), error);
}

static bool take_microseconds(void *flags, const struct flag *flag, const char *argument,
                              GError **error)
{
    gint64 microseconds;

    return parse_duration(argument, 1000, &microseconds, error) &&
           config_set(config_of(flags), flag->key, json_integer(microseconds), error);
}

static bool take_list(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    g_auto(GStrv) items = g_strsplit(argument, ",", -1);

    for (char **item = items; *item; item++)
        if (!config_append(config_of(flags), flag->key, json_string(g_strstrip(*item)), error))
            return false;
    return *items || fail(error, EINVAL, "--%s needs a value; see --help", flag->name);
}

static bool take_item(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    return config_append(config_of(flags), flag->key, json_string(argument), error);
}

static void begin_events(struct ftrace_flags *flags)
{
    flags->names_events = true;
    json_array_clear(flags->last_events);
}

static bool take_events(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct ftrace_flags *flags = data;
    size_t next = json_array_size(json_object_get(flags->config, flag->key));

    begin_events(flags);
    if (!take_list(flags, flag, argument, error))
        return false;
    for (json_t *event; (event = json_array_get(json_object_get(flags->config, flag->key), next));
         next++)
        json_array_append(flags->last_events, event);
    return true;
}

static bool take_required_events(void *flags, const struct flag *flag, const char *argument,
                                 GError **error)
{
    return config_set(config_of(flags), "require_events", json_true(), error) &&
           take_events(flags, flag, argument, error);
}

static bool take_categories(void *flags, const struct flag *flag, const char *argument,
                            GError **error)
{
    begin_events(flags);
    return take_list(flags, flag, argument, error);
}

static bool take_syscalls(void *data, const struct flag *flag, const char *argument, GError **error)
{
    const struct ftrace_flags *flags = data;
    size_t index;
    json_t *call;

    if (!take_events(data, flag, argument, error))
        return false;
    json_array_foreach (flags->last_events, index, call)
        json_array_set_new(flags->last_events, index,
                           json_sprintf("syscall/%s", json_string_value(call)));
    return config_set(flags->config, "syscall_paths", json_true(), error);
}

static bool take_preserve(void *flags, const struct flag *flag, const char *argument,
                          GError **error)
{
    begin_events(flags);
    return take_switch(flags, flag, argument, error);
}

/* -f has a filter to go with each event, and -T nothing. */
static bool take_for_last_events(void *data, const struct flag *flag, const char *filter,
                                 GError **error)
{
    const struct ftrace_flags *flags = data;
    size_t index;
    json_t *event;

    json_array_foreach (flags->last_events, index, event) {
        if (!config_append(flags->config, flag->key,
                           filter ? json_pack("{sOss}", "event", event, "filter", filter)
                                  : json_incref(event),
                           error))
            return false;
    }
    return index || fail(error, EINVAL, "-%c goes after the -e, -s, -k or -u that it applies to",
                         flag->letter);
}

static bool take_probe(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct ftrace_flags *flags = data;
    json_t *probe = probe_flag_parse(argument, flag->letter == 'u', error);

    if (!probe)
        return false;
    begin_events(flags);
    json_array_append_new(flags->last_events,
                          probe_flag_event(probe, json_object_get(flags->config, flag->key)));
    return config_append(flags->config, flag->key, probe, error);
}

static bool take_graph(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    begin_events(flags);
    config_set(config_of(flags), "enable_function_graph", json_true(), error);
    return !argument || (flag->letter ? take_list : take_text)(flags, flag, argument, error);
}

const struct flag ftrace_flags[] = {
    {"event", 'e', "GROUP/EVENT", take_required_events, "ftrace_events",
     "kernel events; globs and commas work"},
    {"optional", 0, "GROUP/EVENT", take_events, "optional_events",
     "the same, if this kernel has them"},
    {"category", 'a', "NAME", take_categories, "atrace_categories",
     "atrace's sets: sched, freq, irq, disk..."},
    {"syscall", 's', "NAME", take_syscalls, "syscall_events", "system calls, with their paths"},
    {"kprobe", 'k', "'FUNC ARGS'", take_probe, "kprobe_events", "calls of a kernel function"},
    {"uprobe", 'u', "PATH:FUNC", take_probe, "uprobe_events", "calls of a program's function"},
    {"filter", 'f', "CONDITION", take_for_last_events, "event_filters",
     "only those of the last events that pass"},
    {"stack", 'T', NULL, take_for_last_events, "stack_events",
     "kernel and user stacks with the last events"},
    {"graph", 0, NULL, take_graph, NULL, "calls of all kernel functions,"},
    {"function", 'l', "GLOB", take_graph, "function_filters", "of these only,"},
    {"graph-root", 'g', "GLOB", take_graph, "function_graph_roots",
     "of these and all that they call,"},
    {"graph-depth", 0, "N", take_graph, "function_graph_max_depth", "or down to this depth"},
    {"threshold", 0, "TIME", take_microseconds, "latency_threshold_us",
     "the wait that --preset stall catches"},
    {"pid", 'P', "PID", take_list, "pids_to_trace", "only this process and its new children"},
    {"command-only", 'F', NULL, take_switch, "trace_command_only", "only COMMAND and its children"},
    {"cgroup", 0, "PATH", take_item, "cgroups_to_trace", "only this cgroup and those below it"},
    {"cpus", 'M', "LIST", take_text, "cpus", "only these CPUs, as in 0-3,8"},
    {"buffer-size", 'b', "SIZE", take_size, "buffer_size_kb",
     "kernel buffer per CPU, in KiB or as 16M"},
    {"instance", 'B', "NAME", take_text, "instance_name", "use this existing tracefs instance"},
    {"preserve", 0, NULL, take_preserve, "preserve_ftrace_buffer",
     "begin with what its buffer holds"},
    {"all-fields", 0, "GLOB", take_list, "descriptor_events",
     "show every field of these, and no tracks"},
    {"irq-flags", 0, NULL, take_switch, "record_common_flags",
     "keep interrupt and preemption flags"},
    {"raw-pointers", 0, NULL, take_switch, "raw_pointers", "keep kernel addresses as they are"},
    {"replay", 0, "SNAPSHOT", take_text, "replay", "convert a snapshot of tracefs, or a trace.dat"},
    {0},
};

json_t *ftrace_flags_to_sources(const struct ftrace_flags *flags)
{
    /* Without these, threads that start, exec or end would lack their names, paths and ends. */
    static const char *const task_events[] = {
        "task/task_newtask", "task/task_rename", "sched/sched_process_exec",
        "sched/sched_process_exit", "sched/sched_process_free"};
    g_autoptr(json_t) config = json_deep_copy(flags->config);
    const bool names_threads = flags->names_events && !json_object_get(config, "replay");

    for (size_t i = 0; names_threads && i < G_N_ELEMENTS(task_events); i++)
        config_append(config, "optional_events", json_string(task_events[i]), NULL);
    json_t *sources = json_array();
    if (json_object_size(config))
        json_array_append_new(sources, json_pack("{s{sssO}}", "config", "name", "linux.ftrace",
                                                 "ftrace_config", config));
    if (names_threads)
        json_array_append_new(sources,
                              json_pack("{s{ss}}", "config", "name", "linux.process_stats"));
    return sources;
}
