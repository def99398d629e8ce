#include "control/sink.h"

struct sink {
    const struct instance_spec *spec;
    struct shared_instance *shared;
    const struct threads *threads;
    struct window window;
    struct encoder_setup setup;
    GPtrArray *encoders;                 /* in the order of the instance's readers */
    struct thread_filter *thread_filter; /* or NULL */
    struct interference_cursor reported;
    bool is_recording;
    sem_t detached;
};

struct sink *sink_new(int tracefs, const struct instance_spec *spec, const struct threads *threads,
                      const struct encoder_setup *setup, GError **error)
{
    struct shared_instance *shared = muxer_join(setup->source, tracefs, spec, error);

    if (!shared)
        return NULL;
    struct sink *sink = g_new0(struct sink, 1);
    sink->spec = spec;
    sink->threads = threads;
    sink->shared = shared;
    sink->window = (struct window){0, UINT64_MAX};
    sink->setup = *setup;
    sink->setup.window = &sink->window;
    sink->setup.instructions = best_instructions();
    sink->encoders = g_ptr_array_new();
    sink->thread_filter = thread_filter_new(shared, spec, threads, setup->source);
    sink->setup.is_stranger = sink->thread_filter ? thread_filter_excludes : NULL;
    sink->setup.filter_data = sink->thread_filter;
    sem_init(&sink->detached, 0, 0);
    return sink;
}

uint64_t sink_free(struct sink *sink)
{
    g_autoptr(GError) error = NULL;
    uint64_t events = 0;

    sink_stop(sink, NULL);
    for (guint i = 0; i < sink->encoders->len; i++)
        while (sem_wait(&sink->detached) != 0)
            continue;
    for (guint i = 0; i < sink->encoders->len; i++) {
        events += encoder_event_count(sink->encoders->pdata[i]);
        encoder_free(sink->encoders->pdata[i]);
    }
    g_clear_pointer(&sink->thread_filter, thread_filter_free);
    if (!muxer_leave(sink->shared, sink->spec, &error))
        probesd_fail(sink->setup.source, 0, "%s", error->message);
    sem_destroy(&sink->detached);
    g_ptr_array_unref(sink->encoders);
    g_free(sink);
    return events;
}

static int first_cpu(const struct sink *sink)
{
    return cpu_reader_cpu(sink->shared->readers->pdata[0]);
}

static uint64_t now(const struct sink *sink)
{
    return trace_clock_now(sink->shared->reading.clock, sink->shared->reading.instance,
                           first_cpu(sink));
}

static void attach_new_readers(struct sink *sink)
{
    while (sink->encoders->len < sink->shared->readers->len) {
        struct cpu_reader *reader = sink->shared->readers->pdata[sink->encoders->len];

        sink->setup.cpu = cpu_reader_cpu(reader);
        struct encoder *encoder = encoder_new(&sink->setup);
        g_ptr_array_add(sink->encoders, encoder);
        cpu_reader_post(reader,
                        (struct reader_command){.kind = COMMAND_ATTACH, .encoder = encoder});
    }
}

static void warn_if_unwatched(const struct sink *sink)
{
    const int cause = inotify_watch_error(sink->shared->interference.watch);

    if (cause)
        probesd_log(sink->setup.source, PROBESD_LOG_WARNING,
                    "another program's changes to tracefs may go unnoticed, because inotify says: "
                    "%s; see ulimit -n and the sysctls fs.inotify.*",
                    g_strerror(cause));
}

void sink_update_threads(const struct sink *sink)
{
    if (sink->thread_filter)
        thread_filter_catch_up(sink->thread_filter);
    ignore_new_threads(sink->shared, sink->spec, sink->threads, sink->setup.source);
}

bool sink_start(struct sink *sink, GError **error)
{
    sink->setup.clock = trace_clock_link(sink->shared->reading.clock,
                                         sink->shared->reading.instance, first_cpu(sink));
    atomic_store(&sink->window.begin, sink->spec->keeps_history ? 0 : now(sink));
    attach_new_readers(sink);
    sink->is_recording = true;
    sink->reported.time = probesd_now(sink->setup.source);
    warn_if_unwatched(sink);
    return muxer_start(sink->shared, sink->spec, error);
}

bool sink_follow_new_cpus(struct sink *sink, enum cpu_search search, GError **error)
{
    const guint known = sink->encoders->len;
    const bool ok = muxer_add_new_cpus(sink->shared, search, error);

    attach_new_readers(sink);
    /* Unlike an instance, perf records nothing on a CPU until it is asked to. */
    for (guint i = known; sink->spec->cgroups && i < sink->encoders->len; i++)
        sink->setup.source->host->report_loss(sink->setup.source, probesd_now(sink->setup.source),
                                              cpu_reader_cpu(sink->shared->readers->pdata[i]),
                                              "new CPU", 0);
    return ok;
}

void sink_check(struct sink *sink, bool is_full_check)
{
    struct interference *interference = &sink->shared->interference;

    if (!sink->is_recording)
        return;
    interference_poll(interference);
    interference_expect_tracing(interference);
    if (is_full_check && !sink->spec->cgroups)
        interference_expect_events(interference, sink->spec->events);
    interference_report(interference, &sink->reported, sink->setup.source);
}

static void post_to_all(struct sink *sink, struct reader_command command)
{
    for (guint i = 0; i < sink->encoders->len; i++) {
        command.encoder = sink->encoders->pdata[i];
        if (command.flush)
            pending_flush_ref(command.flush);
        cpu_reader_post(sink->shared->readers->pdata[i], command);
    }
}

void sink_flush(struct sink *sink, struct pending_flush *flush)
{
    post_to_all(sink, (struct reader_command){.kind = COMMAND_FLUSH, .flush = flush});
}

void sink_stop(struct sink *sink, struct pending_flush *flush)
{
    if (!sink->is_recording)
        return;
    sink->is_recording = false;
    /* The other clocks differ between CPUs, so one reading would cut some of them short. */
    if (sink->shared->reading.clock->is_posix)
        atomic_store(&sink->window.end, now(sink));
    /* Afterwards, since this waits for whoever is making or removing an instance. */
    muxer_stop(sink->shared, sink->spec);
    post_to_all(sink, (struct reader_command){
                          .kind = COMMAND_DETACH, .flush = flush, .done = &sink->detached});
}

struct thread_filter *sink_thread_filter(const struct sink *sink)
{
    return sink->thread_filter;
}

const struct shared_instance *sink_instance(const struct sink *sink)
{
    return sink->shared;
}
