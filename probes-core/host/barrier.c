#include "host/barrier.h"

#include "host/service_packets.h"
#include "host/sources.h"
#include "lib/clock.h"

#include <inttypes.h>

enum {
    TICK_MS = 50,
    DEFAULT_TIMEOUT_MS = 5000,
};

enum barrier_step {
    IDLE,
    AWAITING_PUBLISHERS,
    AWAITING_SUBSCRIBERS,
    AWAITING_OUTPUT,
};

struct waiter {
    session_flushed_fn *flushed;
    void *data;
};

struct barrier {
    struct session *session;
    enum barrier_step step;
    bool is_stop;
    bool is_complete;
    uint64_t ticket;
    uint64_t begin_time;
    uint64_t deadline;
    uint64_t pool_waits;
    uint64_t awaited_chunks;
    guint tick;
    GArray *waiters;
    guint waiters_served; /* how many of them the flush in progress covers */
    bool wants_another;
    void (*stopped)(struct session *);
};

struct barrier *barrier_new(struct session *session, void (*stopped)(struct session *))
{
    struct barrier *barrier = g_new0(struct barrier, 1);

    barrier->session = session;
    barrier->stopped = stopped;
    barrier->waiters = g_array_new(false, false, sizeof(struct waiter));
    return barrier;
}

void barrier_free(struct barrier *barrier)
{
    g_clear_handle_id(&barrier->tick, g_source_remove);
    g_array_unref(barrier->waiters);
    g_free(barrier);
}

static uint64_t timeout_ms(const struct barrier *barrier)
{
    const int64_t given = session_option(
        barrier->session, barrier->is_stop ? "data_source_stop_timeout_ms" : "flush_timeout_ms");

    return given ? (uint64_t)given : DEFAULT_TIMEOUT_MS;
}

static void restart_deadline(struct barrier *barrier)
{
    barrier->deadline = clock_ns(CLOCK_MONOTONIC) + timeout_ms(barrier) * NS_PER_MS;
}

static void tell_of_delay(const struct barrier *barrier, const struct source *source)
{
    session_tell(barrier->session, SESSION_LOG_FAULT,
                 "%s: missed its %s deadline of %" PRIu64 " ms", source->plugin->name,
                 barrier->is_stop ? "stop" : "flush", timeout_ms(barrier));
}

static void ask_sources(struct barrier *barrier, enum barrier_step step)
{
    const GPtrArray *sources = barrier->session->sources;

    barrier->step = step;
    for (guint i = 0; i < sources->len; i++) {
        struct source *source = sources->pdata[i];

        if (source->phase != SOURCE_RUNNING ||
            source->is_observer != (step == AWAITING_SUBSCRIBERS))
            continue;
        restart_deadline(barrier);
        barrier->is_complete &=
            (barrier->is_stop ? source_stop : source_flush)(source, barrier->ticket);
        if (clock_ns(CLOCK_MONOTONIC) >= barrier->deadline)
            tell_of_delay(barrier, source);
    }
    restart_deadline(barrier);
    /* Through the mailbox, behind whatever the sources have just published. */
    barrier_poke(barrier);
}

static bool awaits_source(const struct barrier *barrier)
{
    const GPtrArray *sources = barrier->session->sources;

    for (guint i = 0; i < sources->len; i++)
        if (((const struct source *)sources->pdata[i])->awaited_ticket == barrier->ticket)
            return true;
    return false;
}

static void give_up_on_sources(struct barrier *barrier)
{
    struct session *session = barrier->session;

    for (guint i = 0; i < session->sources->len; i++) {
        struct source *source = session->sources->pdata[i];

        if (source->awaited_ticket != barrier->ticket)
            continue;
        source->awaited_ticket = 0;
        barrier->is_complete = false;
        tell_of_delay(barrier, source);
        if (barrier->is_stop) {
            losses_add(session->losses, source->plugin->name, trace_time(), PROBESD_NO_CPU,
                       "missed deadline", 0);
            session->has_failed = true;
        }
    }
    barrier_poke(barrier);
}

/* Whether packets reach the reader in the order in which they are written, with this machine's
 * times. A source that has yet to start may begin with older events. */
static bool has_ordered_output(const struct session *session)
{
    return session->start_time && !session->is_replay && !session->store &&
           !has_outer_service(session);
}

static void write_ending(struct session *session)
{
    write_service_event(session, SERVICE_TRACING_STOPPED);
    write_clock_snapshot(session);
    /* First, in case a plugin never returns. */
    sources_commit(session);
    sources_destroy(session);
    write_trace_stats(session, &session->writer->public, losses_total(session->losses));
}

static void await_output(struct barrier *barrier)
{
    struct session *session = barrier->session;
    struct probesd_writer *writer = &session->writer->public;

    barrier->step = AWAITING_OUTPUT;
    session->completed_flushes += barrier->is_complete;
    session->missed_flushes += !barrier->is_complete;
    if (barrier->is_stop)
        write_ending(session);
    sources_commit(session);
    /* Even if it is empty, this packet makes the small last chunk that output_sync needs. */
    if (writer_begin_packet(writer, PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE)) {
        if (barrier->is_complete && has_ordered_output(session))
            probesd_put_uint(writer, PACKET_COMPLETE_UNTIL, barrier->begin_time);
        writer_end_packet(writer);
        session->writer->chunk->ends_flush = !barrier->is_stop;
    }
    writer_commit(writer);
    barrier->awaited_chunks = chunk_pool_status(session->pool).submitted;
}

static void begin(struct barrier *barrier);

static void complete(struct barrier *barrier)
{
    const guint served = barrier->is_stop ? barrier->waiters->len : barrier->waiters_served;
    const bool is_complete = barrier->is_complete && !atomic_load(&barrier->session->status.error);
    const bool was_stop = barrier->is_stop;
    g_autoptr(GArray) waiters = g_array_copy(barrier->waiters);

    g_array_remove_range(barrier->waiters, 0, served);
    g_clear_handle_id(&barrier->tick, g_source_remove);
    barrier->step = IDLE;
    if (is_complete && barrier->session->store &&
        !memory_store_refusals(barrier->session->store).since)
        barrier->session->whole_until = barrier->begin_time;
    if (!was_stop && barrier->wants_another)
        begin(barrier);
    for (guint i = 0; i < served; i++) {
        const struct waiter *waiter = &g_array_index(waiters, struct waiter, i);

        waiter->flushed(waiter->data, is_complete);
    }
    if (was_stop)
        barrier->stopped(barrier->session);
}

static void advance(struct barrier *barrier)
{
    if (barrier->step == IDLE || awaits_source(barrier))
        return;
    if (barrier->step == AWAITING_PUBLISHERS) {
        ask_sources(barrier, AWAITING_SUBSCRIBERS);
        return;
    }
    if (barrier->step == AWAITING_SUBSCRIBERS) {
        await_output(barrier);
        barrier_poke(barrier);
    } else if (output_sync(barrier->session->output, barrier->awaited_chunks))
        complete(barrier);
}

static gboolean check_deadline(void *data)
{
    struct barrier *barrier = data;
    const struct session *session = barrier->session;
    const struct chunk_pool_status pool = chunk_pool_status(session->pool);
    /* Nothing is at risk while a replay waits for its reader, so it waits like any filter. */
    const bool is_stalled =
        pool.stalled_ms >= timeout_ms(barrier) && (!session->is_replay || session->was_interrupted);

    if (barrier->step == AWAITING_OUTPUT) {
        if (is_stalled) {
            barrier->is_complete = false;
            complete(barrier);
        }
    } else if (!is_stalled && (pool.is_exhausted || pool.waits != barrier->pool_waits)) {
        /* A source that is waiting for a slow output is not late. */
        barrier->pool_waits = pool.waits;
        restart_deadline(barrier);
    } else if (clock_ns(CLOCK_MONOTONIC) >= barrier->deadline) {
        give_up_on_sources(barrier);
    }
    return G_SOURCE_CONTINUE;
}

static void begin(struct barrier *barrier)
{
    barrier->ticket++;
    barrier->begin_time = trace_time();
    barrier->is_complete = true;
    barrier->wants_another = false;
    barrier->waiters_served = barrier->waiters->len;
    if (!barrier->tick)
        barrier->tick = g_timeout_add(TICK_MS, check_deadline, barrier);
    ask_sources(barrier, AWAITING_PUBLISHERS);
}

void barrier_flush(struct barrier *barrier, session_flushed_fn *flushed, void *data)
{
    const struct waiter waiter = {flushed, data};

    if (flushed)
        g_array_append_val(barrier->waiters, waiter);
    if (barrier->step == IDLE)
        begin(barrier);
    else
        barrier->wants_another = true;
}

bool barrier_is_idle(const struct barrier *barrier)
{
    return barrier->step == IDLE;
}

void barrier_stop(struct barrier *barrier)
{
    struct session *session = barrier->session;

    if (session->phase != SESSION_RUNNING)
        return;
    session->phase = SESSION_STOPPING;
    g_ptr_array_set_size(session->timers, 0);
    if (session->store)
        sources_describe_again(session);
    barrier->is_stop = true;
    begin(barrier);
}

static void deliver_poke(void *barrier, const void *message G_GNUC_UNUSED,
                         size_t size G_GNUC_UNUSED)
{
    advance(barrier);
}

void barrier_poke(struct barrier *barrier)
{
    mailbox_post(barrier->session->mailbox, deliver_poke, barrier, NULL, 0);
}

static void deliver_acknowledgement(void *target, const void *ticket, size_t size G_GNUC_UNUSED)
{
    struct source *source = target;

    if (source->awaited_ticket && source->awaited_ticket == *(const uint64_t *)ticket) {
        source_note_answer(source);
        advance(source->session->barrier);
    }
}

void barrier_acknowledge(struct probesd_source *public, uint64_t ticket)
{
    struct source *source = source_of(public);

    mailbox_post(source->session->mailbox, deliver_acknowledgement, source, &ticket, sizeof ticket);
}
