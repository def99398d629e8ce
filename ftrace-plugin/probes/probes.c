#include "probes/probes.h"

#include "config/options.h"
#include "config/selection.h"
#include "config/settings.h"
#include "formats/format_file.h"
#include "lib/probe_name.h"
#include "probes/calls.h"
#include "probes/definitions.h"
#include "probes/own_code.h"
#include "probes/user_probe.h"
#include "tracefs/claim.h"

#include <unistd.h>

enum {
    /* Whoever enables a probe of the same place later, as for stacks, puts its breakpoints back. */
    UNPROBING_PERIOD_MS = 500
};

/* All places of a probe's entries share one event, and so do those of its returns, because the
 * kernel waits for a grace period for each event that is disabled. */
struct probe_event {
    char *name; /* NULL if it has no place */
    GPtrArray *definitions;
    bool exists;
    char *twin; /* the name of a copy that exists, or NULL */
};

struct session_probe {
    struct probe probe;
    struct probe_event entry;
    struct probe_event exit;
};

struct probes {
    struct probesd_source *source;
    struct claim *claim;
    GPtrArray *list;
};

static void clear_site(void *site)
{
    g_clear_pointer(&((struct probe_site *)site)->ends, g_array_unref);
}

static void clear_function(void *data)
{
    struct probed_function *function = data;

    g_free(function->name);
    g_free(function->entry_event);
    g_free(function->return_event);
    clear_site(&function->entry);
    g_clear_pointer(&function->ranges, g_array_unref);
}

static struct session_probe *add_probe(struct probes *probes, enum probe_family family,
                                       const struct probesd_value *entry)
{
    struct session_probe *added = g_new0(struct session_probe, 1);

    added->probe = (struct probe){
        .family = family,
        .type = (enum probe_type)probesd_get_int(entry, "type"),
        .pattern = probesd_get_string(entry, "probe"),
        .arguments = probesd_get_string(entry, "arguments"),
        .return_arguments = probesd_get_string(entry, "return_arguments"),
        .fd = -1,
        .functions = g_array_new(false, false, sizeof(struct probed_function)),
        .exits = g_array_new(false, false, sizeof(struct probe_site)),
    };
    g_array_set_clear_func(added->probe.functions, clear_function);
    g_array_set_clear_func(added->probe.exits, clear_site);
    g_ptr_array_add(probes->list, added);
    return added;
}

static bool check_arguments(const struct probe *probe, bool is_at_return, GError **error)
{
    const char *arguments = is_at_return ? probe->return_arguments : probe->arguments;

    if (*arguments && probe->type == (is_at_return ? PROBE_AT_ENTRY : PROBE_AT_RETURN))
        return fail(error, EINVAL, "the probe of %s has %sarguments, which its type does not use",
                    probe->pattern, is_at_return ? "return_" : "");
    /* A newline would start another command, and a # would cut this one short. */
    return !*arguments ||
           check_characters("the probe's arguments", arguments, " _=+-()$%@:/.\\\"[]<>*", error);
}

static void name_event(const struct probes *probes, const struct probe *probe,
                       struct probe_event *event, bool is_at_return, GPtrArray *events)
{
    g_autofree char *stem = probe_event_name(probe->pattern, is_at_return);
    g_autoptr(GString) name = g_string_new(NULL);

    event->definitions = is_at_return ? define_returns(probe) : define_entries(probe);
    if (!event->definitions->len)
        return;
    g_string_printf(name, "%s/%s", probes->claim->name, stem);
    for (guint ordinal = 2; has_name(events, name->str); ordinal++)
        g_string_printf(name, "%s/%s_%u", probes->claim->name, stem, ordinal);
    event->name = g_strdup(name->str);
    add_name(events, event->name);
}

static bool resolve_probe(struct probes *probes, int tracefs, GPtrArray *events,
                          enum probe_family family, const struct probesd_value *entry,
                          GError **error)
{
    struct session_probe *added = add_probe(probes, family, entry);
    struct probe *probe = &added->probe;

    if ((family == KERNEL_PROBES &&
         !check_characters("the probed function", probe->pattern, "_.:+", error)) ||
        !check_arguments(probe, false, error) || !check_arguments(probe, true, error))
        return false;
    if (!probe_family_exists(tracefs, family))
        return fail(error, ENOTSUP,
                    "this kernel is built without CONFIG_%s_EVENTS, which probing %s needs",
                    family == KERNEL_PROBES ? "KPROBE" : "UPROBE", probe->pattern);
    if ((!probes->claim && !(probes->claim = claim_new(tracefs, error))) ||
        (family == USER_PROBES && !user_probe_resolve(probe, probes->source, entry, error)))
        return false;
    if (family == KERNEL_PROBES)
        g_array_append_vals(probe->functions,
                            &(struct probed_function){.name = g_strdup(probe->pattern),
                                                      .method = probe->type == PROBE_AT_ENTRY
                                                                    ? RETURN_UNSEEN
                                                                    : RETURN_BY_KERNEL},
                            1);
    name_event(probes, probe, &added->entry, false, events);
    name_event(probes, probe, &added->exit, true, events);
    return true;
}

struct probes *probes_resolve(struct probesd_source *source, int tracefs, GPtrArray *events,
                              GError **error)
{
    struct probes *probes = g_new(struct probes, 1);
    bool ok = true;

    *probes = (struct probes){.source = source, .list = g_ptr_array_new_with_free_func(g_free)};
    PROBESD_FOR_EACH (entry, ftrace_config(source), "kprobe_events")
        ok = ok && resolve_probe(probes, tracefs, events, KERNEL_PROBES, entry, error);
    PROBESD_FOR_EACH (entry, ftrace_config(source), "uprobe_events")
        ok = ok && resolve_probe(probes, tracefs, events, USER_PROBES, entry, error);
    if (!ok)
        g_clear_pointer(&probes, probes_free);
    return probes;
}

/* Sets `format` if the event has places. */
static bool create_event(const struct probes *probes, struct session_probe *added,
                         bool is_at_return, struct table *table, struct format **format,
                         GError **error)
{
    const struct probe *probe = &added->probe;
    struct probe_event *event = is_at_return ? &added->exit : &added->entry;
    const int tracefs = probes->claim->tracefs;

    if (!event->name)
        return true;
    for (guint i = 0; i < event->definitions->len; i++) {
        if (!probe_add(tracefs, probe->family, event->name,
                       is_at_return && has_kernel_returns(probe), event->definitions->pdata[i],
                       error))
            return false;
        event->exists = true;
    }
    if (!(*format = read_format(tracefs, event->name, error)))
        return false;
    if (probe->family == KERNEL_PROBES &&
        *(is_at_return ? probe->return_arguments : probe->arguments))
        translation_table_add(table, *format, event_layout_new(*format, &table->options));
    else
        translation_table_ignore(table, (*format)->id);
    return true;
}

bool probes_create(struct probes *probes, struct table *table, struct spans *spans, GError **error)
{
    struct calls *calls = probes->list->len ? probed_calls_new(spans) : NULL;

    for (guint i = 0; i < probes->list->len; i++) {
        struct session_probe *added = probes->list->pdata[i];
        g_autoptr(Format) entry = NULL;
        g_autoptr(Format) exit = NULL;

        if (!create_event(probes, added, false, table, &entry, error) ||
            !create_event(probes, added, true, table, &exit, error)) {
            g_prefix_error(error, "cannot probe %s: ", added->probe.pattern);
            return false;
        }
        calls_add_probe(calls, &added->probe, entry, exit);
    }
    return true;
}

static void unprobe_self(struct probesd_source *source G_GNUC_UNUSED, void *data)
{
    const struct probes *probes = data;

    for (guint i = 0; i < probes->list->len; i++)
        unprobe_own_code(&((const struct session_probe *)probes->list->pdata[i])->probe);
}

void probes_start(struct probes *probes)
{
    if (!probes->list->len)
        return;
    unprobe_self(probes->source, probes);
    probes->source->host->watch_timer(probes->source, UNPROBING_PERIOD_MS, unprobe_self, probes);
}

static bool create_twin(const struct probes *probes, struct probe_event *event, bool is_uretprobe,
                        GError **error)
{
    g_autofree char *name = g_strconcat(event->name, "_perf", NULL);

    for (guint i = 0; i < event->definitions->len; i++) {
        if (!probe_add(probes->claim->tracefs, USER_PROBES, name, is_uretprobe,
                       event->definitions->pdata[i], error))
            return false;
        event->twin = event->twin ? event->twin : g_strdup(name);
    }
    return true;
}

const char *probes_event_for_perf(struct probes *probes, const char *name)
{
    for (guint i = 0; i < probes->list->len; i++) {
        struct session_probe *added = probes->list->pdata[i];
        const bool is_exit = g_strcmp0(added->exit.name, name) == 0;
        struct probe_event *event = is_exit ? &added->exit : &added->entry;
        g_autoptr(GError) error = NULL;

        if (added->probe.family != USER_PROBES || g_strcmp0(event->name, name) != 0)
            continue;
        if (create_twin(probes, event, is_exit && has_kernel_returns(&added->probe), &error))
            return event->twin;
        probesd_log(probes->source, PROBESD_LOG_WARNING, "cannot probe %s for its stacks: %s",
                    added->probe.pattern, error->message);
    }
    return name;
}

static uint64_t count_misses(const struct probes *probes, const struct probe_event *event)
{
    return event->exists ? kprobe_misses(probes->claim->tracefs, event->name) : 0;
}

void probes_report_misses(const struct probes *probes)
{
    struct probesd_source *source = probes->source;

    for (guint i = 0; i < probes->list->len; i++) {
        const struct session_probe *added = probes->list->pdata[i];
        const uint64_t misses =
            added->probe.family == KERNEL_PROBES
                ? count_misses(probes, &added->entry) + count_misses(probes, &added->exit)
                : 0;

        if (misses)
            source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU, "missed kprobe",
                                      misses);
    }
}

static void remove_named(const struct probes *probes, enum probe_family family, const char *name)
{
    if (!probe_remove(probes->claim->tracefs, family, name) && errno != ENOENT)
        probesd_log(probes->source, PROBESD_LOG_WARNING,
                    "cannot remove the probe %s: %s; run probesd --reset later", name,
                    g_strerror(errno));
}

static void remove_event(const struct probes *probes, enum probe_family family,
                         struct probe_event *event)
{
    if (probes->claim && event->exists)
        remove_named(probes, family, event->name);
    if (probes->claim && event->twin)
        remove_named(probes, family, event->twin);
    g_free(event->name);
    g_free(event->twin);
    g_clear_pointer(&event->definitions, g_ptr_array_unref);
}

void probes_free(struct probes *probes)
{
    for (guint i = 0; i < probes->list->len; i++) {
        struct session_probe *added = probes->list->pdata[i];

        remove_event(probes, added->probe.family, &added->entry);
        remove_event(probes, added->probe.family, &added->exit);
        if (added->probe.fd >= 0)
            close(added->probe.fd);
        g_array_unref(added->probe.functions);
        g_array_unref(added->probe.exits);
    }
    g_ptr_array_unref(probes->list);
    g_clear_pointer(&probes->claim, claim_free);
    g_free(probes);
}
