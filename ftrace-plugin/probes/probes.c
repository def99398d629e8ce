#include "probes/probes.h"

#include "config/options.h"
#include "config/selection.h"
#include "config/settings.h"
#include "formats/translation.h"
#include "probes/elf_symbol.h"
#include "tracefs/claim.h"
#include "tracefs/dynamic_events.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    LONGEST_EVENT_STEM = 48
};

struct probe {
    enum probe_family family;
    const char *function;
    char *event;
    char *definition;
    bool is_at_return;
    enum slice_edge edge;
    bool exists;
};

struct probes {
    struct probesd_source *source;
    struct claim *claim;
    GArray *list;
    GArray *files; /* descriptors that the uprobes' definitions name */
};

static struct probe *probe_at(const struct probes *probes, guint index)
{
    return &g_array_index(probes->list, struct probe, index);
}

static char *name_event(const struct probes *probes, const GPtrArray *events,
                        const struct probe *probe)
{
    g_autofree char *stem = g_strcanon(g_strndup(probe->function, LONGEST_EVENT_STEM),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autoptr(GString) event = g_string_new(NULL);

    g_string_printf(event, "%s/%s%s%s", probes->claim->name, g_ascii_isdigit(*stem) ? "at_" : "",
                    stem, probe->is_at_return ? "_return" : "");
    if (has_name(events, event->str))
        g_string_append_printf(event, "_%u", probes->list->len);
    return g_strdup(event->str);
}

static bool plan_edge(struct probes *probes, GPtrArray *events, struct probe probe,
                      const struct probesd_value *entry, const char *place, GError **error)
{
    const int64_t type = probesd_get_int(entry, "type");
    const char *option = probe.is_at_return ? "return_arguments" : "arguments";
    const char *arguments = probesd_get_string(entry, option);

    if (type == (probe.is_at_return ? PROBE_AT_ENTRY : PROBE_AT_RETURN))
        return !*arguments ||
               fail(error, EINVAL, "the probe of %s has %s, which its type does not use",
                    probe.function, option);
    /* A newline would start another command, and a # would cut this one short. */
    if (*arguments &&
        !check_characters("the probe's arguments", arguments, " _=+-()$%@:/.\\\"[]<>*", error))
        return false;
    probe.edge = type != PROBE_AT_BOTH ? SLICE_IS_INSTANT
                 : probe.is_at_return  ? SLICE_ENDS
                                       : SLICE_BEGINS;
    probe.event = name_event(probes, events, &probe);
    probe.definition = g_strconcat(place, " ", arguments, NULL);
    g_array_append_val(probes->list, probe);
    add_name(events, probe.event);
    return true;
}

/* The file goes by its descriptor, because the kernel's syntax has no way to quote a path. */
static char *locate_in_file(struct probes *probes, const char *path, const char *function,
                            GError **error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    guint64 offset;

    if (fd < 0) {
        fail(error, EINVAL, "cannot probe %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_array_append_val(probes->files, fd);
    if ((g_str_has_prefix(function, "0x") &&
         g_ascii_string_to_unsigned(function + 2, 16, 0, G_MAXINT64, &offset, NULL)) ||
        elf_function_offset(fd, function, &offset, error))
        return g_strdup_printf("/proc/self/fd/%d:0x%" PRIx64, fd, offset);
    g_prefix_error(error, "cannot probe %s: ", path);
    return NULL;
}

static bool plan_probe(struct probes *probes, int tracefs, GPtrArray *events,
                       enum probe_family family, const struct probesd_value *entry, GError **error)
{
    struct probe probe = {.family = family, .function = probesd_get_string(entry, "probe")};

    if (!check_characters("the probed function", probe.function, "_.:+", error))
        return false;
    if (!probe_family_exists(tracefs, family))
        return fail(error, ENOTSUP,
                    "this kernel is built without CONFIG_%s_EVENTS, which probing %s needs",
                    family == KERNEL_PROBES ? "KPROBE" : "UPROBE", probe.function);
    if (!probes->claim && !(probes->claim = claim_new(tracefs, error)))
        return false;
    g_autofree char *place =
        family == KERNEL_PROBES
            ? g_strdup(probe.function)
            : locate_in_file(probes, probesd_get_string(entry, "path"), probe.function, error);
    if (!place || !plan_edge(probes, events, probe, entry, place, error))
        return false;
    probe.is_at_return = true;
    return plan_edge(probes, events, probe, entry, place, error);
}

struct probes *probes_plan(struct probesd_source *source, int tracefs, GPtrArray *events,
                           GError **error)
{
    struct probes *probes = g_new(struct probes, 1);
    bool ok = true;

    *probes = (struct probes){.source = source,
                              .list = g_array_new(false, false, sizeof(struct probe)),
                              .files = g_array_new(false, false, sizeof(int))};
    PROBESD_FOR_EACH (entry, ftrace_config(source), "kprobe_events")
        ok = ok && plan_probe(probes, tracefs, events, KERNEL_PROBES, entry, error);
    PROBESD_FOR_EACH (entry, ftrace_config(source), "uprobe_events")
        ok = ok && plan_probe(probes, tracefs, events, USER_PROBES, entry, error);
    if (!ok)
        g_clear_pointer(&probes, probes_free);
    return probes;
}

bool probes_create(struct probes *probes, struct table *table, GError **error)
{
    for (guint i = 0; i < probes->list->len; i++) {
        struct probe *probe = probe_at(probes, i);

        probe->exists = probe_add(probes->claim->tracefs, probe->family, probe->event,
                                  probe->is_at_return, probe->definition, error);
        struct format *format =
            probe->exists ? read_format(probes->claim->tracefs, probe->event, error) : NULL;
        if (!format) {
            g_prefix_error(error, "cannot probe %s: ", probe->function);
            return false;
        }
        table_add(table, format,
                  plan_build_slice(format, &table->options, probe->function, probe->edge));
        format_free(format);
    }
    return true;
}

void probes_report_misses(const struct probes *probes)
{
    struct probesd_source *source = probes->source;

    for (guint i = 0; i < probes->list->len; i++) {
        const struct probe *probe = probe_at(probes, i);
        const uint64_t misses = probe->family == KERNEL_PROBES
                                    ? kprobe_misses(probes->claim->tracefs, probe->event)
                                    : 0;

        if (misses)
            source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU, "missed kprobe",
                                      misses);
    }
}

void probes_free(struct probes *probes)
{
    for (guint i = 0; i < probes->list->len; i++) {
        struct probe *probe = probe_at(probes, i);

        if (probe->exists && !probe_remove(probes->claim->tracefs, probe->family, probe->event) &&
            errno != ENOENT)
            probesd_log(probes->source, PROBESD_LOG_WARNING,
                        "cannot remove the probe %s: %s; run probesd --reset later", probe->event,
                        g_strerror(errno));
        g_free(probe->event);
        g_free(probe->definition);
    }
    for (guint i = 0; i < probes->files->len; i++)
        close(g_array_index(probes->files, int, i));
    g_array_unref(probes->list);
    g_array_unref(probes->files);
    g_clear_pointer(&probes->claim, claim_free);
    g_free(probes);
}
