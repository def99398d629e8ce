#include "perf/collector.h"

#include "lib/clock.h"
#include "lib/lock.h"
#include "lib/recording_thread.h"
#include "perf/blocks.h"
#include "perf/decode.h"
#include "perf/encoder.h"
#include "perf/sampling.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    DEFAULT_PERIOD_MS = 100,
    /* After an exec: the files of a brief process are best found while it lives. */
    EAGER_PERIOD_MS = 10,
    URGENT_PERIOD_MS = 5,
    CHECK_PERIOD_MS = 500,
    /* The encoder is not woken for fewer records, until they have waited a period. */
    SMALLEST_BATCH = 32,
};

struct collector {
    const struct settings *settings;
    struct encoder *encoder;
    GThread *thread;
    int wake_fd;

    pthread_mutex_t lock; /* of all that follows; the thread holds it except while it waits */
    pthread_cond_t started;
    bool has_started;
    struct events *events;
    struct blocks *blocks;
    uint64_t ticket;
    bool is_stopping;
    bool has_failed;
    GArray *input;  /* not yet in order */
    GArray *output; /* not yet submitted */
    uint64_t suspended;
    uint64_t read_until;
    uint64_t submitted_at;
    uint64_t checked_at;
    uint64_t exec_at;
};

struct collector *collector_new(const struct settings *settings, GError **error)
{
    struct collector *collector = g_new(struct collector, 1);

    *collector = (struct collector){.settings = settings,
                                    .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                    .input = records_new(),
                                    .output = records_new()};
    pthread_mutex_init(&collector->lock, NULL);
    pthread_cond_init(&collector->started, NULL);
    if (collector->wake_fd < 0)
        fail(error, EIO, "cannot make an eventfd: %s", g_strerror(errno));
    else
        collector->events = sampling_open(settings, error);
    if (collector->events && settings->off_cpu)
        collector->blocks = blocks_new(settings, collector->events, error);
    if (!collector->events || (settings->off_cpu && !collector->blocks)) {
        collector_free(collector);
        return NULL;
    }
    collector->encoder = encoder_new(settings);
    return collector;
}

void collector_free(struct collector *collector)
{
    if (collector->thread) {
        collector_flush(collector, 0, true);
        g_thread_join(collector->thread);
    }
    g_clear_pointer(&collector->encoder, encoder_free);
    g_clear_pointer(&collector->blocks, blocks_free);
    g_clear_pointer(&collector->events, events_free);
    if (collector->wake_fd >= 0)
        close(collector->wake_fd);
    g_array_unref(collector->input);
    g_array_unref(collector->output);
    pthread_cond_destroy(&collector->started);
    pthread_mutex_destroy(&collector->lock);
    g_free(collector);
}

/* Later records stay in the ring: what they rely on may be in a ring that has just been read. */
static void read_ring(struct collector *collector, struct ring_buffer *ring, uint64_t until)
{
    const struct perf_buffer *buffer = &ring->buffer;
    const uint64_t head = perf_buffer_head(buffer);
    uint64_t tail = perf_buffer_tail(buffer);

    if (tail != head)
        ring->was_full = head - tail > buffer->size - MIN(MAX_RECORD_SIZE, buffer->size / 4);
    while (tail != head) {
        const struct perf_event_header *header = perf_buffer_record(buffer, tail);
        const uint64_t time = decode_time(header) + collector->suspended;
        struct record record;

        if (time > until)
            break;
        if (decode_record(collector->events, header, &record)) {
            /* A CPU may have been held up between stamping a record and writing it. */
            record.time = MAX(time, collector->read_until);
            record.cpu = ring->cpu;
            g_array_append_val(collector->input, record);
            if (record.type == RECORD_COMM && record.comm.is_exec)
                collector->exec_at = until;
        }
        tail += header->size;
    }
    perf_buffer_release(buffer, tail);
}

static int compare_times(const void *a, const void *b)
{
    const uint64_t first = ((const struct record *)a)->time;
    const uint64_t second = ((const struct record *)b)->time;

    return (first > second) - (first < second);
}

static void collect(struct collector *collector)
{
    GArray *rings = events_rings(collector->events);
    GArray *input = collector->input;

    update_suspended_time(&collector->suspended);
    const uint64_t now = trace_time();
    for (guint i = 0; i < rings->len; i++)
        read_ring(collector, &g_array_index(rings, struct ring_buffer, i), now);
    events_forget_closed(collector->events);
    g_array_sort(input, compare_times);
    if (collector->blocks)
        blocks_take(collector->blocks, input, now, collector->output);
    else
        g_array_append_vals(collector->output, input->data, input->len);
    g_array_set_size(input, 0);
    collector->read_until = now;
}

static void submit(struct collector *collector, uint64_t ticket)
{
    encoder_submit(collector->encoder, collector->output, ticket);
    collector->output = records_new();
    collector->submitted_at = collector->read_until;
}

static void give_up(struct collector *collector, const GError *error)
{
    if (!collector->has_failed)
        probesd_fail(collector->settings->source, -error->code, "%s", error->message);
    collector->has_failed = true;
}

static void maintain(struct collector *collector, bool is_last)
{
    struct probesd_source *source = collector->settings->source;
    g_autoptr(GError) error = NULL;

    if (collector->blocks &&
        !blocks_examine(collector->blocks, is_last, collector->input, &error)) {
        give_up(collector, error);
        return;
    }
    if (collector->read_until - collector->checked_at < CHECK_PERIOD_MS * NS_PER_MS)
        return;
    collector->checked_at = collector->read_until;
    if (!events_check_cpus(collector->events, collector->input, &error))
        give_up(collector, error);
    if (!source->command_pid && events_have_ended(collector->events))
        source->host->finish(source);
}

static uint64_t period_ms(const struct collector *collector)
{
    const int64_t asked =
        probesd_get_int(collector->settings->config, "ring_buffer_read_period_ms");

    if (asked)
        return (uint64_t)asked;
    return collector->read_until - collector->exec_at < NS_PER_SECOND ? EAGER_PERIOD_MS
                                                                      : DEFAULT_PERIOD_MS;
}

static void take_turn(struct collector *collector)
{
    /* The kernel then drops what does not fit, and counts it. */
    if (!collector->ticket && encoder_is_full(collector->encoder))
        return;
    collect(collector);
    maintain(collector, false);
    if (collector->ticket && collector->blocks)
        blocks_flush(collector->blocks, false, collector->output);
    if (collector->ticket || collector->output->len >= SMALLEST_BATCH ||
        (collector->output->len &&
         collector->read_until - collector->submitted_at >= period_ms(collector) * NS_PER_MS))
        submit(collector, collector->ticket);
    collector->ticket = 0;
}

static void finish(struct collector *collector)
{
    const GArray *rings = events_rings(collector->events);

    collect(collector);
    maintain(collector, true);
    collect(collector);
    if (collector->blocks)
        blocks_flush(collector->blocks, true, collector->output);
    for (guint i = 0; i < rings->len; i++) {
        const struct record loss = {.time = collector->read_until,
                                    .type = RECORD_LOST,
                                    .cpu = g_array_index(rings, struct ring_buffer, i).cpu};

        if (g_array_index(rings, struct ring_buffer, i).was_full)
            g_array_append_val(collector->output, loss);
    }
    events_disable(collector->events);
    submit(collector, 0);
    /* Before the stop is complete, since a probe cannot be removed while an event holds it. */
    events_close(collector->events);
    submit(collector, collector->ticket);
}

static void *run(void *data)
{
    struct collector *collector = data;
    const GArray *rings = events_rings(collector->events);
    struct pollfd *fds = g_new(struct pollfd, rings->len + 1);
    g_autoptr(GError) error = NULL;
    eventfd_t wakes;

    become_recording_thread("probesd-perf");
    for (guint i = 0; i <= rings->len; i++)
        fds[i] =
            (struct pollfd){.fd = i < rings->len ? g_array_index(rings, struct ring_buffer, i).fd
                                                 : collector->wake_fd,
                            .events = POLLIN};
    pthread_mutex_lock(&collector->lock);
    collector->checked_at = collector->exec_at = trace_time();
    events_enable(collector->events);
    if (collector->blocks && !blocks_start(collector->blocks, trace_time(), &error))
        give_up(collector, error);
    collector->has_started = true;
    pthread_cond_signal(&collector->started);
    while (!collector->is_stopping) {
        const bool is_urgent = collector->blocks && blocks_are_urgent(collector->blocks);
        const int timeout_ms = is_urgent ? URGENT_PERIOD_MS : (int)period_ms(collector);

        pthread_mutex_unlock(&collector->lock);
        if (poll(fds, rings->len + 1, timeout_ms) > 0 && fds[rings->len].revents)
            eventfd_read(collector->wake_fd, &wakes);
        pthread_mutex_lock(&collector->lock);
        if (!collector->is_stopping)
            take_turn(collector);
    }
    finish(collector);
    pthread_mutex_unlock(&collector->lock);
    g_free(fds);
    return NULL;
}

bool collector_start(struct collector *collector, GError **error)
{
    LOCK_IN_BLOCK(&collector->lock);
    g_autoptr(GError) cause = NULL;

    if (encoder_start(collector->encoder, &cause))
        collector->thread = g_thread_try_new(NULL, run, collector, &cause);
    while (collector->thread && !collector->has_started)
        pthread_cond_wait(&collector->started, &collector->lock);
    return collector->thread || fail(error, EAGAIN, "cannot start a thread: %s", cause->message);
}

bool collector_add_event(struct collector *collector, const char *name, uint64_t id,
                         const char *filter, GError **error)
{
    LOCK_IN_BLOCK(&collector->lock);
    struct event_spec spec = sampling_tracepoint(collector->events, name, id, false);

    spec.scope = SCOPE_SESSION;
    spec.type = RECORD_EVENT_SAMPLE;
    spec.filter = filter;
    return events_add(collector->events, &spec, error) != NULL;
}

void collector_flush(struct collector *collector, uint64_t ticket, bool is_stop)
{
    LOCK_IN_BLOCK(&collector->lock);

    collector->ticket = ticket;
    collector->is_stopping |= is_stop;
    eventfd_write(collector->wake_fd, 1);
}
