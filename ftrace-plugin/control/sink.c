#include "control/sink.h"

struct sink {
    const struct ring_spec *spec;
    struct ring *ring;
    struct window window;
    struct encoder_setup setup;
    GPtrArray *encoders; /* in the order of the ring's readers */
    struct interference_cursor told;
    bool is_recording;
    sem_t detached;
};

struct sink *sink_new(int tracefs, const struct ring_spec *spec, const struct encoder_setup *setup,
                      GError **error)
{
    struct ring *ring = ring_join(setup->source, tracefs, spec, error);

    if (!ring)
        return NULL;
    struct sink *sink = g_new0(struct sink, 1);
    sink->spec = spec;
    sink->ring = ring;
    sink->window = (struct window){0, UINT64_MAX};
    sink->setup = *setup;
    sink->setup.window = &sink->window;
    sink->setup.instructions = best_instructions();
    sink->encoders = g_ptr_array_new();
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
    if (!ring_leave(sink->ring, sink->spec, &error))
        probesd_log(sink->setup.source, PROBESD_LOG_WARNING, "%s", error->message);
    sem_destroy(&sink->detached);
    g_ptr_array_unref(sink->encoders);
    g_free(sink);
    return events;
}

static int first_cpu(const struct sink *sink)
{
    return cpu_reader_cpu(sink->ring->readers->pdata[0]);
}

static uint64_t now(const struct sink *sink)
{
    return trace_clock_now(sink->ring->reading.clock, sink->ring->reading.instance,
                           first_cpu(sink));
}

static void attach_new_readers(struct sink *sink)
{
    while (sink->encoders->len < sink->ring->readers->len) {
        struct cpu_reader *reader = sink->ring->readers->pdata[sink->encoders->len];

        sink->setup.cpu = cpu_reader_cpu(reader);
        struct encoder *encoder = encoder_new(&sink->setup);
        g_ptr_array_add(sink->encoders, encoder);
        cpu_reader_post(reader, (struct order){.kind = ORDER_ATTACH, .encoder = encoder});
    }
}

static void warn_if_unwatched(const struct sink *sink)
{
    const int trouble = lookout_trouble(sink->ring->interference.lookout);

    if (trouble)
        probesd_log(sink->setup.source, PROBESD_LOG_WARNING,
                    "another program's changes to tracefs may go unnoticed, because inotify says: "
                    "%s; see ulimit -n and the sysctls fs.inotify.*",
                    g_strerror(trouble));
}

bool sink_start(struct sink *sink, GError **error)
{
    sink->setup.clock =
        trace_clock_link(sink->ring->reading.clock, sink->ring->reading.instance, first_cpu(sink));
    atomic_store(&sink->window.begin, sink->spec->keeps_history ? 0 : now(sink));
    attach_new_readers(sink);
    sink->is_recording = true;
    sink->told.time = probesd_now(sink->setup.source);
    warn_if_unwatched(sink);
    return ring_start(sink->ring, sink->spec, error);
}

bool sink_follow_new_cpus(struct sink *sink, enum cpu_search search, GError **error)
{
    const bool ok = ring_add_new_cpus(sink->ring, search, error);

    attach_new_readers(sink);
    return ok;
}

void sink_inspect(struct sink *sink, bool is_thorough)
{
    struct interference *interference = &sink->ring->interference;

    if (!sink->is_recording)
        return;
    interference_look(interference);
    interference_expect_tracing(interference);
    if (is_thorough)
        interference_expect_events(interference, sink->spec->events);
    interference_report(interference, &sink->told, sink->setup.source);
}

static void post_to_all(struct sink *sink, struct order order)
{
    for (guint i = 0; i < sink->encoders->len; i++) {
        order.encoder = sink->encoders->pdata[i];
        if (order.receipt)
            receipt_hold(order.receipt);
        cpu_reader_post(sink->ring->readers->pdata[i], order);
    }
}

void sink_flush(struct sink *sink, struct receipt *receipt)
{
    post_to_all(sink, (struct order){.kind = ORDER_FLUSH, .receipt = receipt});
}

void sink_stop(struct sink *sink, struct receipt *receipt)
{
    if (!sink->is_recording)
        return;
    sink->is_recording = false;
    /* The other clocks differ between CPUs, so one reading would cut some of them short. */
    if (sink->ring->reading.clock->is_posix)
        atomic_store(&sink->window.end, now(sink));
    /* Afterwards, since this waits for whoever is making or removing an instance. */
    ring_stop(sink->ring, sink->spec);
    post_to_all(sink,
                (struct order){.kind = ORDER_DETACH, .receipt = receipt, .done = &sink->detached});
}

const struct ring *sink_ring(const struct sink *sink)
{
    return sink->ring;
}
