#include "control/scope.h"

#include "lib/cpus.h"
#include "lib/files.h"
#include "lib/put_packet.h"

enum {
    /* So that the packet fits. */
    MAX_THREADS = 16384
};

static bool file_starts_with(int instance, const char *file, const char *characters)
{
    g_autofree char *text = file_read(instance, file);

    return text && *text && strchr(characters, *text);
}

bool scope_has_thread_filter(int instance)
{
    return file_starts_with(instance, "set_event_pid", G_CSET_DIGITS) ||
           file_starts_with(instance, "set_event_notrace_pid", G_CSET_DIGITS);
}

static GArray *read_threads(int instance)
{
    g_auto(GStrv) lines = file_read_lines(instance, "set_event_pid");
    GArray *threads = g_array_new(false, false, sizeof(int32_t));

    for (char **line = lines; *line && threads->len < MAX_THREADS; line++)
        g_array_append_vals(threads, &(int32_t){(int32_t)strtol(*line, NULL, 10)}, 1);
    return threads;
}

/* Returns none if no CPU is left out. */
static GArray *read_cpus(int instance)
{
    g_autofree char *mask = file_read(instance, "tracing_cpumask");
    g_autoptr(GArray) possible = cpus_with_buffers(instance);
    GArray *cpus = mask ? cpus_parse_mask(g_strchomp(mask)) : NULL;

    if (!cpus)
        return g_array_new(false, false, sizeof(int));
    return cpus->len < possible->len ? cpus : g_array_set_size(cpus, 0);
}

static void free_filter(void *filter)
{
    g_free(((Pftrace__FtraceScope__Filter *)filter)->filter);
    g_free(filter);
}

static GPtrArray *read_filters(const struct instance_spec *spec, int instance)
{
    GPtrArray *filters = g_ptr_array_new_with_free_func(free_filter);

    for (guint i = 0; i < spec->events->len; i++) {
        char *event = spec->events->pdata[i];
        g_autofree char *file = g_strconcat("events/", event, "/filter", NULL);
        g_autofree char *text = spec->borrowed_name ? file_read(instance, file)
                                                    : g_strdup(instance_spec_get(spec, file));

        if (!text || strcmp(g_strchomp(text), "none") == 0)
            continue;
        const Pftrace__FtraceScope__Filter filter = {MESSAGE_OF(pftrace__ftrace_scope__filter),
                                                     .event = event,
                                                     .filter = g_steal_pointer(&text)};
        g_ptr_array_add(filters, g_memdup2(&filter, sizeof filter));
    }
    return filters;
}

void scope_write(struct probesd_writer *writer, const struct request *request, int instance)
{
    g_autoptr(GArray) threads = read_threads(instance);
    g_autoptr(GArray) cpus = request->cpus ? g_array_ref(request->cpus) : read_cpus(instance);
    g_autoptr(GPtrArray) filters = read_filters(request->events, instance);
    Pftrace__FtraceScope scope = {
        MESSAGE_OF(pftrace__ftrace_scope),
        .n_events = request->decoded_events->len,
        .events = (char **)request->decoded_events->pdata,
        .n_cpus = cpus->len,
        .cpus = (uint32_t *)(void *)cpus->data,
        PRESENT(has_thread_filter, scope_has_thread_filter(instance)),
        .n_threads = threads->len,
        .threads = (int32_t *)(void *)threads->data,
        PRESENT(follows_children, file_starts_with(instance, "options/event-fork", "1")),
        .n_filters = filters->len,
        .filters = (Pftrace__FtraceScope__Filter **)filters->pdata,
    };

    put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .ftrace_scope = &scope});
    /* Now, so that it precedes the events that it describes. */
    writer->host->commit(writer);
}
