#include "config/settings.h"

#include "config/options.h"

#include "lib/cpus.h"
#include "lib/files.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_DEFAULT_KB = 16 * 1024,
    MIN_DEFAULT_KB = 64,
    BUDGET_KB = 512 * 1024,
    BUDGET_SHARE_OF_MEMORY = 32,
    DEFAULT_DRAIN_PERIOD_MS = 500,
    MAX_FILTER_LENGTH = 4000,
};

bool check_characters(const char *what, const char *text, const char *others, GError **error)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr(others, *at))
            return fail(error, EINVAL, "%s \"%s\" may hold only letters, digits and any of %s",
                        what, text, others);
    return *text || fail(error, EINVAL, "%s is empty", what);
}

static bool add_sizes(struct instance_spec *spec, const struct probesd_value *config,
                      GError **error)
{
    g_autoptr(GArray) online = cpus_online();
    const int64_t cpus = MAX(online->len, 1);
    const int64_t memory_kb = (int64_t)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
    const int64_t budget_kb = MIN(BUDGET_KB, memory_kb / BUDGET_SHARE_OF_MEMORY);
    const int64_t default_kb = CLAMP(budget_kb / cpus, MIN_DEFAULT_KB, MAX_DEFAULT_KB);
    const int64_t asked_kb = probesd_get_int(config, "buffer_size_kb");
    const int64_t size_kb = !asked_kb || probesd_get_bool(config, "buffer_size_lower_bound")
                                ? MAX(asked_kb, default_kb)
                                : asked_kb;

    /* The kernel would try, and could set off the out-of-memory killer. */
    if (size_kb * cpus > memory_kb / 2)
        return fail(error, EINVAL,
                    "buffers of %" PRId64 " KiB on %" PRId64
                    " CPUs would take over half of this machine's memory",
                    size_kb, cpus);
    if (probesd_get_int(config, "sub_buffer_size_kb"))
        instance_spec_set_number(spec, SETTING_TUNING, "buffer_subbuf_size_kb",
                                 probesd_get_int(config, "sub_buffer_size_kb"));
    /* An instance that the user named has the size that they gave it. */
    if (!spec->keeps_history && (asked_kb || !spec->borrowed_name || spec->purpose))
        instance_spec_set_number(spec, SETTING_SIZE, "buffer_size_kb", size_kb);
    instance_spec_set_number(spec, SETTING_TUNING, "buffer_percent",
                             probesd_get_int(config, "drain_buffer_percent"));
    return true;
}

static bool add_options(struct instance_spec *spec, const struct probesd_value *config, int tracefs,
                        GError **error)
{
    /* A new instance copies the top level's options, whatever somebody has made of them. */
    static const char *const expected[][2] = {
        {"options/overwrite", "1"},      {"options/markers", "1"},
        {"options/block", "0"},          {"options/stacktrace", "0"},
        {"options/userstacktrace", "0"}, {"options/pause-on-trace", "0"}};

    for (size_t i = 0; !spec->keeps_history && i < G_N_ELEMENTS(expected); i++)
        instance_spec_set(spec, SETTING_TUNING, expected[i][0], expected[i][1]);
    if (!spec->borrowed_name && !instance_spec_get(spec, "options/event-fork"))
        instance_spec_set(spec, SETTING_TUNING, "options/event-fork", "0");
    PROBESD_FOR_EACH (option, config, "tracefs_options") {
        const char *name = probesd_get_string(option, "name");
        g_autofree char *file = g_strconcat("options/", name, NULL);

        if (!check_characters("the tracefs option", name, "-_", error))
            return false;
        if (!file_exists(tracefs, file))
            return fail(error, EINVAL, "this kernel has no tracefs option \"%s\"", name);
        if (strcmp(name, "copy_trace_marker") == 0)
            return fail(error, EINVAL,
                        "copy_trace_marker would make other programs' markers fail while the "
                        "instance is off; record ftrace/print instead");
        if (!spec->takes_markers ||
            (strcmp(name, "overwrite") != 0 && strcmp(name, "markers") != 0))
            instance_spec_set_number(spec, SETTING_NEEDED, file,
                                     probesd_get_int(option, "state") == OPTION_STATE_ENABLED);
    }
    return true;
}

bool settings_choose_cpus(const struct probesd_value *config, int tracefs, GArray **chosen,
                          GError **error)
{
    const char *list = probesd_get_string(config, "cpus");
    const char *mask = probesd_get_string(config, "tracing_cpumask");

    if (!*list && !*mask)
        return true;
    if (*list && *mask)
        return fail(error, EINVAL, "give either cpus or tracing_cpumask");
    g_autoptr(GArray) cpus = *list ? cpus_parse(list) : cpus_parse_mask(mask);
    g_autoptr(GArray) possible = cpus_with_buffers(tracefs);
    if (*list && !cpus)
        return fail(error, EINVAL, "\"%s\" is not a list of CPUs, such as 0-3,8", list);
    if (!cpus || !cpus->len)
        return fail(error, EINVAL,
                    "tracing_cpumask \"%s\" is not a hexadecimal mask with a CPU in it", mask);
    for (guint i = 0; i < cpus->len; i++)
        if (!cpus_contain(possible, g_array_index(cpus, int, i)))
            return fail(error, EINVAL, "this machine has no CPU %d", g_array_index(cpus, int, i));
    *chosen = g_steal_pointer(&cpus);
    return true;
}

/* A mask makes markers fail on the other CPUs, and would cost a borrowed instance's owner their
 * events. There, the other CPUs are recorded and not read. */
static bool add_cpus(struct instance_spec *spec, const struct probesd_value *config, int tracefs,
                     GError **error)
{
    const bool can_mask = !spec->borrowed_name && !spec->takes_markers && !spec->cgroups;
    g_autoptr(GArray) chosen = NULL;

    if (!settings_choose_cpus(config, tracefs, &chosen, error))
        return false;
    /* A borrowed instance may hold somebody's old mask. */
    if (spec->purpose || (chosen && (can_mask || spec->borrowed_name))) {
        g_autoptr(GArray) possible = cpus_with_buffers(tracefs);
        g_autofree char *mask = cpus_to_mask(can_mask && chosen ? chosen : possible);

        instance_spec_set(spec, SETTING_NEEDED, "tracing_cpumask", mask);
    }
    if (!can_mask)
        spec->cpus = g_steal_pointer(&chosen);
    return true;
}

bool settings_add_buffer(struct instance_spec *spec, struct probesd_source *source, int tracefs,
                         GError **error)
{
    const struct probesd_value *config = ftrace_config(source);
    const int64_t period_ms = probesd_get_int(config, "drain_period_ms");

    spec->drain_period_ms = period_ms ? (uint32_t)period_ms : DEFAULT_DRAIN_PERIOD_MS;
    /* Setting the clock empties the buffer. */
    if (!spec->keeps_history)
        instance_spec_set(spec, SETTING_NEEDED, "trace_clock",
                          probesd_get_bool(config, "use_monotonic_raw_clock") ? "mono_raw"
                                                                              : "boot");
    return add_options(spec, config, tracefs, error) && add_sizes(spec, config, error) &&
           add_cpus(spec, config, tracefs, error);
}

bool settings_add_event_filter(struct instance_spec *spec, const char *event, const char *condition,
                               GError **error)
{
    g_autofree char *file = g_strconcat("events/", event, "/filter", NULL);
    const char *earlier = instance_spec_get(spec, file);
    g_autofree char *both =
        earlier ? g_strdup_printf("(%s) && (%s)", earlier, condition) : g_strdup(condition);

    /* The kernel takes "0" as an order to clear the filter. */
    g_strstrip(g_strdelimit(both, "\r\n\t", ' '));
    if (!*both || strcmp(both, "0") == 0 || strlen(both) > MAX_FILTER_LENGTH)
        return fail(error, EINVAL, "the filter of %s must be a condition of at most %d characters",
                    event, MAX_FILTER_LENGTH);
    instance_spec_set(spec, SETTING_NEEDED, file, both);
    return true;
}

static bool add_functions(struct instance_spec *spec, const struct probesd_value *config,
                          const char *option, const char *file, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);

    PROBESD_FOR_EACH (pattern, config, option) {
        /* After a colon comes a command, such as traceoff, and only :mod: is a mere filter. */
        g_auto(GStrv) parts = g_strsplit(pattern->string, ":mod:", 2);

        for (char **part = parts; *part; part++)
            if ((**part || part != parts) &&
                !check_characters("the function pattern", *part, "_.*?[]-", error))
                return false;
        if (!*parts || g_ascii_isdigit(**parts))
            return fail(error, EINVAL, "\"%s\" is not a function pattern", pattern->string);
        g_string_append_printf(list, "%s ", pattern->string);
    }
    /* The top level may hold somebody's old list. */
    if (list->len || spec->borrowed_name)
        instance_spec_set(spec, SETTING_NEEDED, file, g_strchomp(list->str));
    return true;
}

/* What an idle top level's last user left would silently hide calls. */
static void clear_old_function_limits(struct instance_spec *spec)
{
    static const char *const neutral[][2] = {{"set_ftrace_notrace", ""},
                                             {"set_ftrace_pid", ""},
                                             {"set_graph_notrace", ""},
                                             {"tracing_thresh", "0"}};

    for (size_t i = 0; i < G_N_ELEMENTS(neutral); i++)
        instance_spec_set(spec, SETTING_TUNING, neutral[i][0], neutral[i][1]);
}

bool settings_add_function_graph(struct instance_spec *spec, struct probesd_source *source,
                                 const struct threads *threads, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);

    if (spec->purpose)
        clear_old_function_limits(spec);
    if (!add_functions(spec, config, "function_filters", "set_ftrace_filter", error) ||
        !threads_limit_functions(threads, spec, source, error))
        return false;
    if (g_strcmp0(spec->borrowed_name, "") == 0) {
        instance_spec_set_number(spec, SETTING_NEEDED, "max_graph_depth",
                                 probesd_get_int(config, "function_graph_max_depth"));
        if (!add_functions(spec, config, "function_graph_roots", "set_graph_function", error))
            return false;
    }
    instance_spec_set(spec, SETTING_NEEDED, "current_tracer", "function_graph");
    return true;
}
