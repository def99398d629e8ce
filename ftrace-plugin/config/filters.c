#include "config/filters.h"

#include "config/options.h"
#include "config/restrictions.h"
#include "config/selection.h"
#include "config/settings.h"
#include "formats/filter.h"
#include "formats/format_file.h"
#include "tracefs/claim.h"

struct filtering {
    struct instance_spec *spec;
    struct probesd_source *source;
    int tracefs;
    const struct syscalls *syscalls;
    KernelEnums *enums;
};

static GPtrArray *match_recorded(const struct filtering *filtering, const char *pattern,
                                 bool with_exits, GError **error)
{
    if (g_str_has_prefix(pattern, SYSCALL_PATTERN_PREFIX)) {
        const char *call = pattern + strlen(SYSCALL_PATTERN_PREFIX);
        g_autoptr(GPtrArray) events = syscalls_match(filtering->syscalls, call, with_exits);

        if (!events->len)
            fail(error, EINVAL, "no system call \"%s\" is being recorded", call);
        return events->len ? g_steal_pointer(&events) : NULL;
    }
    g_autoptr(GPtrArray) matches =
        match_or_suggest(filtering->source, filtering->spec->events, pattern,
                         "among the tracepoints that are recorded", error);

    if (matches && has_name(matches, "ftrace/print")) {
        fail(error, EINVAL, "the kernel has no filters or stacks for markers; see print_filter");
        return NULL;
    }
    return g_steal_pointer(&matches);
}

/* ENOENT says that the event lacks a field that the condition tests. */
static bool filter_event(const struct filtering *filtering, const char *event,
                         const char *condition, GError **error)
{
    /* A probe has no format until it is made. */
    const bool is_probe = claim_has_prefix(event);
    g_autoptr(Format) format =
        is_probe ? NULL : format_from_file(filtering->tracefs, event, filtering->enums, error);
    g_autofree char *translated = is_probe ? g_strdup(condition)
                                  : format ? filter_translate(format, condition, error)
                                           : NULL;

    return translated &&
           may_test(filtering->source, filtering->tracefs, event, translated, error) &&
           settings_add_event_filter(filtering->spec, event, translated, error);
}

/* As with the filter of a group in tracefs, events that lack the fields are all kept. */
static bool add_filter(const struct filtering *filtering, const struct probesd_value *entry,
                       GError **error)
{
    const char *pattern = probesd_get_string(entry, "event");
    const char *condition = probesd_get_string(entry, "filter");
    g_autoptr(GPtrArray) events = match_recorded(filtering, pattern, true, error);
    g_autoptr(GError) first_lack = NULL;
    bool is_used = false;

    if (!events)
        return false;
    for (guint i = 0; i < events->len; i++) {
        g_autoptr(GError) problem = NULL;

        filter_event(filtering, events->pdata[i], condition, &problem);
        if (!problem) {
            is_used = true;
        } else if (problem->code != ENOENT) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        } else if (!first_lack) {
            first_lack = g_steal_pointer(&problem);
        }
    }
    return is_used ||
           fail(error, EINVAL, "Field not found: %s%s", first_lack ? first_lack->message : "",
                events->len > 1 ? "; no other of these events has all the filter's fields, and "
                                  "fields of different events need a filter each"
                                : "");
}

/* With a condition, the stack follows its event, and only if the event passed its filters. */
static void add_stack(struct instance_spec *spec, const char *event)
{
    g_autofree char *file = g_strconcat("events/", event, "/trigger", NULL);
    const char *filter = instance_spec_filter(spec, event);
    g_autofree char *trigger =
        g_strconcat("stacktrace if ", filter ? filter : "common_pid >= 0", NULL);

    add_name(spec->stack_events, event);
    if (!spec->cgroups)
        instance_spec_set(spec, SETTING_NEEDED, file, trigger);
}

bool filters_add(struct instance_spec *spec, struct probesd_source *source, int tracefs,
                 const struct syscalls *syscalls, GError **error)
{
    g_autoptr(KernelEnums) enums = kernel_enums_new(tracefs);
    const struct filtering filtering = {spec, source, tracefs, syscalls, enums};
    g_autofree char *calls = syscalls->is_raw ? syscalls_raw_filter(syscalls) : NULL;

    if (calls && !(settings_add_event_filter(spec, RAW_ENTRY, calls, error) &&
                   settings_add_event_filter(spec, RAW_EXIT, calls, error)))
        return false;
    PROBESD_FOR_EACH (entry, ftrace_config(source), "event_filters")
        if (!add_filter(&filtering, entry, error))
            return false;
    PROBESD_FOR_EACH (pattern, ftrace_config(source), "stack_events") {
        g_autoptr(GPtrArray) events = match_recorded(&filtering, pattern->string, false, error);

        if (!events)
            return false;
        for (guint i = 0; i < events->len; i++)
            add_stack(spec, events->pdata[i]);
    }
    return true;
}
