#include "control/interference.h"

#include "config/selection.h"
#include "lib/files.h"

enum {
    /* A write to events/enable could otherwise bring a line for every event. */
    MAX_FINDINGS = 8
};

G_GNUC_PRINTF(2, 3)
static void find(struct interference *interference, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *finding = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    interference->count++;
    if (interference->findings->len < MAX_FINDINGS)
        add_name(interference->findings, finding);
}

static void take_accesses(struct interference *interference, const char *own_file)
{
    g_autoptr(GPtrArray) accesses = inotify_watch_collect(interference->watch);

    for (guint i = 0; i < accesses->len; i++) {
        const char *access = accesses->pdata[i];

        if (!own_file || !g_str_has_suffix(access, own_file))
            find(interference, "another program %s", access);
        interference->spoils_data |= g_str_has_suffix(access, " trace_clock") ||
                                     g_str_has_suffix(access, " buffer_subbuf_size_kb");
    }
}

void interference_poll(struct interference *interference)
{
    take_accesses(interference, NULL);
}

bool interference_set(struct interference *interference, const char *file, const char *value,
                      GError **error)
{
    interference_poll(interference);
    const bool is_set = instance_set(interference->instance, file, value, error);
    take_accesses(interference, file);
    return is_set;
}

void interference_append(struct interference *interference, const char *file, const char *value)
{
    interference_poll(interference);
    file_append(interference->instance->directory, file, value);
    take_accesses(interference, file);
}

void interference_expect_tracing(struct interference *interference)
{
    g_autofree char *state = file_read(interference->instance->directory, "tracing_on");

    if (state && *state == '0')
        find(interference, "tracing was turned off");
}

void interference_expect_events(struct interference *interference, const GPtrArray *events)
{
    g_autofree char *list = file_read(interference->instance->directory, "set_event");
    g_autoptr(GHashTable) enabled = g_hash_table_new(g_str_hash, g_str_equal);

    for (char *rest = list, *line; (line = strsep(&rest, "\n"));)
        g_hash_table_add(enabled, g_strdelimit(line, ":", '/'));
    for (guint i = 0; list && i < events->len; i++) {
        const char *event = events->pdata[i];

        if (!g_str_has_prefix(event, "ftrace/") && !g_hash_table_contains(enabled, event))
            find(interference, "%s was disabled or removed", event);
    }
}

void interference_report(const struct interference *interference,
                         struct interference_cursor *cursor, struct probesd_source *source)
{
    const char *name = interference->instance->name;
    const char *place = *name ? name : "the top level";

    for (; cursor->findings < interference->findings->len; cursor->findings++)
        probesd_log(source, PROBESD_LOG_WARNING, "in %s of tracefs, %s; events may be missing",
                    place, (const char *)interference->findings->pdata[cursor->findings]);
    if (cursor->count != interference->count) {
        source->host->report_loss(source, cursor->time, PROBESD_NO_CPU, "outside interference", 0);
        if (interference->spoils_data)
            probesd_fail(source, 0, "cannot go on after a change to the clock or page size of %s",
                         place);
    }
    cursor->count = interference->count;
    cursor->time = probesd_now(source);
}
