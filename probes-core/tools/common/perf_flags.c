#include "tools/common/perf_flags.h"

#include "config/merge.h"
#include "lib/units.h"

static const char *const scope_keys[] = {"pids_to_trace", "trace_command_only", "cgroups_to_trace",
                                         "cpus"};

static json_t *config_of(void *target)
{
    return *(json_t **)target;
}

static bool take_profile(void *target, const struct flag *flag G_GNUC_UNUSED,
                         const char *argument G_GNUC_UNUSED, GError **error)
{
    return config_set(config_of(target), "callstack_sampling",
                      json_pack("{sb}", "kernel_frames", true), error);
}

static bool take_rate(void *target, const struct flag *flag, const char *argument, GError **error)
{
    gint64 hertz;

    return parse_frequency(argument, &hertz, error) && take_profile(target, flag, NULL, error) &&
           config_set(config_of(target), flag->key,
                      json_pack("{sI}", "frequency", (json_int_t)hertz), error);
}

static bool take_off_cpu(void *target, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                         GError **error)
{
    return config_set(config_of(target), flag->key, json_true(), error);
}

const struct flag perf_flags[] = {
    {"profile", 0, NULL, take_profile, NULL, "CPU samples, with user and kernel stacks"},
    {"sample-rate", 0, "HZ", take_rate, "timebase",
     "by default 99, or 999 with -F, -P or --cgroup"},
    {"off-cpu", 0, NULL, take_off_cpu, "off_cpu", "stacks of threads that block, and of wakers"},
    {0},
};

/* Returns the index of the first source of that name, or the number of sources. */
static size_t find_source(json_t *sources, const char *name)
{
    size_t index;
    json_t *source;

    json_array_foreach (sources, index, source) {
        const json_t *own = json_object_get(json_object_get(source, "config"), "name");

        if (g_strcmp0(json_string_value(own), name) == 0)
            break;
    }
    return index;
}

/* A scope alone is no reason to use ftrace, which an ordinary user may not. */
static void drop_idle_ftrace(json_t *sources, json_t *scope)
{
    const size_t index = find_source(sources, "linux.ftrace");
    json_t *config = json_object_get(json_array_get(sources, index), "config");

    if (json_equal(json_object_get(config, "ftrace_config"), scope))
        json_array_remove(sources, index);
}

/* Names and stacks shrink to a third, and without ftrace there is too little data for that to cost.
 */
static void compress_by_default(json_t *session)
{
    json_t *sources = json_object_get(session, "data_sources");

    if (find_source(sources, "linux.ftrace") == json_array_size(sources) &&
        !json_object_get(session, "compression") && !json_object_get(session, "compression_type"))
        json_object_set_new(session, "compression", json_pack("{s{}}", "deflate"));
}

void perf_flags_apply(json_t *perf_config, json_t *ftrace_config, json_t *session)
{
    json_t *sources = json_object_get(session, "data_sources");
    g_autoptr(json_t) config = json_deep_copy(perf_config);
    g_autoptr(json_t) scope = json_object();
    const bool is_asked_for = json_object_size(perf_config) > 0;
    const bool is_configured = find_source(sources, "linux.perf") < json_array_size(sources);

    if (json_object_get(ftrace_config, "stack_events") && !json_object_get(ftrace_config, "replay"))
        json_object_set_new(config, "event_stacks", json_true());
    if (!json_object_size(config) && !is_configured)
        return;
    /* -T still has its kernel frames where perf_event_open is refused. */
    if (!is_asked_for && !is_configured)
        json_object_set_new(config, "ignore_open_failure", json_true());
    for (size_t i = 0; i < G_N_ELEMENTS(scope_keys); i++)
        json_object_set(scope, scope_keys[i], json_object_get(ftrace_config, scope_keys[i]));
    json_object_update(config, scope);
    drop_idle_ftrace(sources, scope);

    g_autoptr(json_t) addition = json_pack("{s[{s{sssO}}]}", "data_sources", "config", "name",
                                           "linux.perf", "perf_event_config", config);
    if (is_asked_for)
        json_array_append_new(json_object_get(addition, "data_sources"),
                              json_pack("{s{ss}}", "config", "name", "linux.process_stats"));
    merge_sessions(session, addition);
    if (!is_configured)
        compress_by_default(session);
}
