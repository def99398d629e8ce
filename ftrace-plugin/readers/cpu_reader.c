#include "readers/cpu_reader.h"

#include "readers/flush_machine.h"
#include "readers/placement.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    /* Before Linux 6.1, poll ignores the watermark and fires at every event, the reader's own too.
     */
    BACKOFF_MS = 10,
    /* A sole session may as well let the kernel's buffer fill while it waits for its output. Where
     * sessions share it, that would cost the others their events. */
    SOLE_WRITE_TIMEOUT_MS = 2000,
    SHARED_WRITE_TIMEOUT_MS = 50,
    /* Each shows the buffer empty, but for a race. They end a flush that never sees a later page,
     * as when somebody has changed the clock. */
    MAX_SHORT_BATCHES = 64,
};

struct cpu_reader {
    const struct reader_settings *settings;
    int cpu;
    pthread_t thread;
    int wake_fd;

    pthread_mutex_t queue_lock;
    GArray *queue;
    atomic_bool has_commands;

    /* The thread's own. */
    struct page_source *source;
    GPtrArray *encoders;
    GArray *requests;
    guint requests_served; /* how many of them the flush in progress began after */
    uint64_t wake_time;    /* 0 if the time is not known */
    guint short_batches;
    int64_t next_drain_us;
    uint64_t counted_loss;
    bool woke_early;
    uint64_t streamed_pages;
    uint64_t flushed_pages;
};

static void set_write_timeouts(const struct cpu_reader *reader)
{
    for (guint i = 0; i < reader->encoders->len; i++)
        encoder_set_write_timeout(reader->encoders->pdata[i], reader->encoders->len == 1
                                                                  ? SOLE_WRITE_TIMEOUT_MS
                                                                  : SHARED_WRITE_TIMEOUT_MS);
}

static void take_commands(struct cpu_reader *reader)
{
    eventfd_t wakes;

    if (!atomic_load(&reader->has_commands))
        return;
    pthread_mutex_lock(&reader->queue_lock);
    for (guint i = 0; i < reader->queue->len; i++) {
        const struct reader_command *command =
            &g_array_index(reader->queue, struct reader_command, i);

        if (command->kind == COMMAND_ATTACH)
            g_ptr_array_add(reader->encoders, command->encoder);
        else
            g_array_append_vals(reader->requests, command, 1);
    }
    g_array_set_size(reader->queue, 0);
    eventfd_read(reader->wake_fd, &wakes);
    atomic_store(&reader->has_commands, false);
    pthread_mutex_unlock(&reader->queue_lock);
    set_write_timeouts(reader);
}

/* At multiples of the period, so that all readers wake the output thread together. */
static void schedule_drain(struct cpu_reader *reader)
{
    const int64_t period_us = (int64_t)reader->settings->drain_period_ms * 1000;

    reader->next_drain_us = (g_get_monotonic_time() / period_us + 1) * period_us;
}

static bool is_flush_due(struct cpu_reader *reader)
{
    take_commands(reader);
    return reader->requests->len ||
           (reader->encoders->len && g_get_monotonic_time() >= reader->next_drain_us);
}

static enum reader_event wait_for_work(struct cpu_reader *reader)
{
    while (!is_flush_due(reader)) {
        /* With nobody to give them to, events are better left where they are. */
        const bool is_idle = reader->encoders->len == 0;
        const bool backs_off = reader->woke_early;
        struct pollfd watched[] = {{.fd = reader->wake_fd, .events = POLLIN},
                                   {.fd = reader->source->fd, .events = POLLIN}};
        const int64_t until_drain_ms = (reader->next_drain_us - g_get_monotonic_time()) / 1000 + 1;

        poll(watched, backs_off || is_idle ? 1 : 2,
             is_idle ? -1 : (int)CLAMP(until_drain_ms, 0, backs_off ? BACKOFF_MS : INT_MAX));

        reader->woke_early = watched[1].revents != 0;
        if (reader->woke_early)
            return SAW_DATA;
    }
    return SAW_REQUEST;
}

/* A page says that events were lost, and often not how many. The statistics always know. */
static void account_for_loss(struct cpu_reader *reader, const struct page *page)
{
    uint64_t total;
    const bool is_known = reader->source->count_lost(reader->source, &total);
    const uint64_t lost = is_known ? total : reader->counted_loss;
    const uint64_t count = lost - MIN(lost, reader->counted_loss);
    const int cause = is_known || page ? 0 : errno;

    for (guint i = 0; cause && cause != ENOENT && i < reader->encoders->len; i++)
        probesd_log(encoder_source(reader->encoders->pdata[i]), PROBESD_LOG_WARNING,
                    "the last losses on CPU %d may be uncounted: cannot read its stats: %s",
                    reader->cpu, g_strerror(cause));
    reader->counted_loss = lost;
    for (guint i = 0; (page || count) && i < reader->encoders->len; i++)
        encoder_add_kernel_loss(reader->encoders->pdata[i], page ? page->time : reader->wake_time,
                                count, is_known);
}

static enum reader_event take_pages(struct cpu_reader *reader, uint64_t *page_count)
{
    const struct page_layout *layout = &reader->source->layout;
    const struct probesd_host *host = reader->settings->host;
    uint64_t began = probesd_meta_begin(host, PROBESD_META_FTRACE);
    const ssize_t size = reader->source->take(reader->source);
    const int cause = errno;
    struct page page = {0};

    probesd_meta_end(host, began, "read");
    /* After taking and before decoding, so that no encoder misses what followed its attachment. */
    take_commands(reader);
    for (guint i = 0; size < 0 && i < reader->encoders->len; i++)
        probesd_fail(encoder_source(reader->encoders->pdata[i]), 0,
                     "cannot read the buffer of CPU %d: %s", reader->cpu, g_strerror(cause));
    if (size <= 0)
        return TOOK_NOTHING;
    probesd_meta_counter(host, PROBESD_META_FTRACE, "pages", size / layout->size);
    began = probesd_meta_begin(host, PROBESD_META_FTRACE);
    for (size_t at = 0; at < (size_t)size; at += layout->size) {
        page = page_open(layout, reader->source->pages + at, MIN((size_t)size - at, layout->size));
        if (page.follows_loss)
            account_for_loss(reader, &page);
        for (guint i = 0; i < reader->encoders->len; i++)
            encoder_add_page(reader->encoders->pdata[i], &page);
    }
    probesd_meta_end(host, began, "decode");
    const bool is_full = (size_t)size == reader->source->batch_size;
    reader->woke_early &= !is_full && (size_t)size <= layout->size;
    *page_count += (size_t)size / layout->size;
    /* Reading is itself traced, so the buffer may never be empty. */
    if ((reader->wake_time && page.time > reader->wake_time) ||
        (!is_full && ++reader->short_batches > MAX_SHORT_BATCHES))
        return PASSED_WAKE_TIME;
    return is_full ? TOOK_ALL : TOOK_SOME;
}

static void detach(struct cpu_reader *reader, struct encoder *encoder)
{
    probesd_log(encoder_source(encoder), PROBESD_LOG_INFO,
                "CPU %d: %" PRIu64 " events; %" PRIu64 " pages streamed, %" PRIu64 " flushed",
                reader->cpu, encoder_event_count(encoder), reader->streamed_pages,
                reader->flushed_pages);
    g_ptr_array_remove(reader->encoders, encoder);
    set_write_timeouts(reader);
}

static enum reader_event acknowledge(struct cpu_reader *reader)
{
    const uint64_t began = probesd_meta_begin(reader->settings->host, PROBESD_META_FTRACE);
    enum reader_event outcome = ANSWERED;

    /* Events that were refused, or lost after the last page, leave no flag. */
    for (guint i = 0; i < reader->requests_served; i++)
        if (g_array_index(reader->requests, struct reader_command, i).kind == COMMAND_DETACH)
            account_for_loss(reader, NULL);
    if (g_get_monotonic_time() >= reader->next_drain_us) {
        for (guint i = 0; i < reader->encoders->len; i++)
            encoder_commit(reader->encoders->pdata[i]);
        schedule_drain(reader);
    }
    for (guint i = 0; i < reader->requests_served; i++) {
        const struct reader_command *command =
            &g_array_index(reader->requests, struct reader_command, i);

        if (command->kind == COMMAND_EXIT)
            outcome = ANSWERED_STOP;
        else
            encoder_commit(command->encoder);
        if (command->kind == COMMAND_DETACH)
            detach(reader, command->encoder);
        if (command->flush)
            pending_flush_unref(command->flush);
        if (command->done)
            sem_post(command->done);
    }
    g_array_remove_range(reader->requests, 0, reader->requests_served);
    probesd_meta_end(reader->settings->host, began, "flush");
    return outcome;
}

static enum reader_event perform(struct cpu_reader *reader, enum reader_state state)
{
    switch (state) {
    case READER_WAIT:
        for (guint i = 0; i < reader->encoders->len; i++)
            encoder_report(reader->encoders->pdata[i]);
        return wait_for_work(reader);
    case READER_STREAM:
        return is_flush_due(reader) ? SAW_REQUEST : take_pages(reader, &reader->streamed_pages);
    case READER_FLUSH:
        return take_pages(reader, &reader->flushed_pages);
    default:
        return acknowledge(reader);
    }
}

static void *run(void *data)
{
    struct cpu_reader *reader = data;

    place_reader(reader->cpu);
    schedule_drain(reader);
    for (enum reader_state state = READER_WAIT; state != READER_EXIT;) {
        const enum reader_event event = perform(reader, state);

        if (event == SAW_DATA || event == SAW_REQUEST) {
            reader->requests_served = reader->requests->len;
            reader->short_batches = 0;
            reader->wake_time =
                trace_clock_now(reader->settings->clock, reader->settings->instance, reader->cpu);
        }
        state = reader_next_state(state, event);
    }
    return NULL;
}

static void reader_free(struct cpu_reader *reader)
{
    reader->source->close(reader->source);
    if (reader->wake_fd >= 0)
        close(reader->wake_fd);
    g_array_unref(reader->queue);
    g_array_unref(reader->requests);
    g_ptr_array_unref(reader->encoders);
    pthread_mutex_destroy(&reader->queue_lock);
    g_free(reader);
}

static bool start_thread(struct cpu_reader *reader, GError **error)
{
    reader->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const int cause =
        reader->wake_fd < 0 ? errno : pthread_create(&reader->thread, NULL, run, reader);

    return !cause || fail(error, EIO, "cannot start the reader of CPU %d: %s", reader->cpu,
                          g_strerror(cause));
}

struct cpu_reader *cpu_reader_start(const struct reader_settings *settings,
                                    struct page_source *source, GError **error)
{
    struct cpu_reader *reader = g_new0(struct cpu_reader, 1);

    reader->settings = settings;
    reader->source = source;
    reader->cpu = source->cpu;
    reader->wake_fd = -1;
    pthread_mutex_init(&reader->queue_lock, NULL);
    reader->queue = g_array_new(false, false, sizeof(struct reader_command));
    reader->requests = g_array_new(false, false, sizeof(struct reader_command));
    reader->encoders = g_ptr_array_new();
    if (settings->has_history)
        source->count_lost(source, &reader->counted_loss);
    if (!start_thread(reader, error))
        g_clear_pointer(&reader, reader_free);
    return reader;
}

void cpu_reader_post(struct cpu_reader *reader, struct reader_command command)
{
    pthread_mutex_lock(&reader->queue_lock);
    g_array_append_val(reader->queue, command);
    atomic_store(&reader->has_commands, true);
    eventfd_write(reader->wake_fd, 1);
    pthread_mutex_unlock(&reader->queue_lock);
}

void cpu_reader_join(struct cpu_reader *reader)
{
    pthread_join(reader->thread, NULL);
    reader_free(reader);
}

int cpu_reader_cpu(const struct cpu_reader *reader)
{
    return reader->cpu;
}
