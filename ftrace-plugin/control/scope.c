#include "control/scope.h"

#include "config/selection.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "lib/put_packet.h"

enum {
    /* In one packet, so that it fits. */
    MAX_THREADS = 16384
};

static bool file_starts_with(int instance, const char *file, const char *characters)
{
    g_autofree char *text = file_read(instance, file);

    return text && *text && strchr(characters, *text);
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
                                                    : g_strdup(instance_spec_filter(spec, event));

        if (!text || strcmp(g_strchomp(text), "none") == 0)
            continue;
        const Pftrace__FtraceScope__Filter filter = {MESSAGE_OF(pftrace__ftrace_scope__filter),
                                                     .event = event,
                                                     .filter = g_steal_pointer(&text)};
        g_ptr_array_add(filters, g_memdup2(&filter, sizeof filter));
    }
    return filters;
}

/* As the trace has them. */
static GPtrArray *list_events(const struct request *request)
{
    GPtrArray *events = g_ptr_array_new();

    g_ptr_array_extend(events, request->decoded_events, NULL, NULL);
    if (request->sliced_calls->len) {
        g_ptr_array_add(events, (void *)RAW_ENTRY);
        g_ptr_array_add(events, (void *)RAW_EXIT);
    }
    return events;
}

static bool has_only_native_calls(const struct request *request)
{
    return request->sliced_calls->len && !has_name(request->decoded_events, RAW_ENTRY) &&
           !has_name(request->decoded_events, RAW_EXIT);
}

static GPtrArray *list_calls(const struct syscalls *syscalls)
{
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0; i < syscalls->calls->len; i++)
        g_ptr_array_add(names, (void *)syscalls_at(syscalls, i)->name);
    return names;
}

static bool has_thread_filter(const struct request *request, const struct sink *sink)
{
    /* The few threads that a session itself ignores do not count. */
    return sink_thread_filter(sink) || (request->events->borrowed_name &&
                                        file_starts_with(sink_instance(sink)->instance->directory,
                                                         "set_event_notrace_pid", G_CSET_DIGITS));
}

static void write_with(struct probesd_writer *writer, const struct request *request,
                       const struct sink *sink, const GArray *threads)
{
    const int instance = sink_instance(sink)->instance->directory;
    const GPtrArray *cgroups = request->threads.cgroups;
    g_autoptr(GArray) cpus = request->cpus ? g_array_ref(request->cpus) : read_cpus(instance);
    g_autoptr(GPtrArray) filters = read_filters(request->events, instance);
    g_autoptr(GPtrArray) events = list_events(request);
    g_autoptr(GPtrArray) calls = list_calls(&request->syscalls);
    Pftrace__FtraceScope scope = {
        MESSAGE_OF(pftrace__ftrace_scope),
        .n_events = events->len,
        .events = (char **)events->pdata,
        .n_syscalls = calls->len,
        .syscalls = (char **)calls->pdata,
        PRESENT(has_only_native_calls, has_only_native_calls(request)),
        .n_cpus = cpus->len,
        .cpus = (uint32_t *)(void *)cpus->data,
        PRESENT(has_thread_filter, has_thread_filter(request, sink)),
        PRESENT(follows_children, request->threads.follows_children ||
                                      file_starts_with(instance, "options/event-fork", "1")),
        .n_cgroups = cgroups ? cgroups->len : 0,
        .cgroups = cgroups ? (char **)cgroups->pdata : NULL,
        .n_filters = filters->len,
        .filters = (Pftrace__FtraceScope__Filter **)filters->pdata,
    };
    guint written = 0;

    do {
        scope.n_threads = threads ? MIN(threads->len - written, MAX_THREADS) : 0;
        scope.threads = scope.n_threads ? &g_array_index(threads, int32_t, written) : NULL;
        put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .ftrace_scope = &scope});
        written += (guint)scope.n_threads;
    } while (threads && written < threads->len);
    /* Now, so that it precedes the events that it describes. */
    writer->host->commit(writer);
}

void scope_write(struct probesd_writer *writer, const struct request *request,
                 const struct sink *sink)
{
    const struct thread_filter *filter = sink_thread_filter(sink);
    g_autoptr(GArray) threads = filter ? thread_filter_list(filter, false) : NULL;

    write_with(writer, request, sink, threads);
}

void scope_write_new_threads(struct probesd_writer *writer, const struct request *request,
                             const struct sink *sink)
{
    const struct thread_filter *filter = sink_thread_filter(sink);
    g_autoptr(GArray) threads = filter ? thread_filter_list(filter, true) : NULL;

    if (threads && threads->len)
        write_with(writer, request, sink, threads);
}
