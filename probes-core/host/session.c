#include "host/session_state.h"

#include "config/values.h"
#include "host/barrier.h"
#include "host/delivery.h"
#include "host/host_table.h"
#include "host/losses.h"
#include "host/service_packets.h"
#include "host/snapshot.h"
#include "host/source.h"
#include "host/triggers.h"
#include "lib/clock.h"
#include "output/tracks.h"

#include <sys/stat.h>

enum {
    /* How stale the output may be of what was written on the event loop. */
    COMMIT_PERIOD_MS = 500,
    /* A stream's reader can show only what a flush has covered. */
    STREAM_FLUSH_PERIOD_MS = 200,
    /* So that a ring knows the threads that have ended since it last wrapped. */
    RING_CLEAR_PERIOD_MS = 10000,
};

static void deliver_message(void *target, const void *message, size_t size G_GNUC_UNUSED)
{
    const struct session *session = target;
    const char *level_and_text = message;

    session->owner.message(session->owner.data, (enum probesd_log_level)level_and_text[0],
                           level_and_text + 1);
}

void session_tell(struct session *session, enum probesd_log_level level, const char *format, ...)
{
    g_autoptr(GString) message = g_string_append_c(g_string_new(NULL), (char)level);
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    if (pthread_equal(pthread_self(), session->loop_thread))
        deliver_message(session, message->str, message->len + 1);
    else
        mailbox_post(session->mailbox, deliver_message, session, message->str, message->len + 1);
}

void session_fail(struct session *session, const char *reason)
{
    session->has_failed = true;
    session_tell(session, SESSION_LOG_FAULT, "%s", reason);
}

struct writer *session_new_writer(struct session *session)
{
    struct writer *writer = writer_new(session->pool, &host_table, ++session->writer_count);

    writer->isolates_chunks =
        session->plan && (has_outer_service(session) || plan_has_buffers(session->plan) ||
                          plan_rotates(session->plan));
    return writer;
}

static struct source *source_at(const struct session *session, guint index)
{
    return session->sources->pdata[index];
}

static void free_source(void *source)
{
    source_free(source);
}

static void clear_subscription(void *subscription)
{
    g_free(((struct subscription *)subscription)->topic);
}

static void remove_timer(void *id)
{
    g_source_remove(*(guint *)id);
}

static struct session *new_empty_session(const struct plan *plan, const struct session_owner *owner,
                                         GError **error)
{
    struct mailbox *mailbox = mailbox_new(error);

    if (!mailbox)
        return NULL;
    struct session *session = g_new0(struct session, 1);
    session->plan = plan;
    session->owner = *owner;
    session->loop_thread = pthread_self();
    session->mailbox = mailbox;
    session->sources = g_ptr_array_new_with_free_func(free_source);
    session->subscriptions = g_array_new(false, false, sizeof(struct subscription));
    g_array_set_clear_func(session->subscriptions, clear_subscription);
    session->timers = g_array_new(false, false, sizeof(guint));
    g_array_set_clear_func(session->timers, remove_timer);
    session->pool = chunk_pool_new();
    session->writer = session_new_writer(session);
    writer_make_urgent(session->writer);
    session->writer->buffer = owner->service.host_buffer;
    session->writer->counts_events = true; /* and has none */
    session->tracks = track_set_new(HOST_TRACK_SET);
    session->losses = losses_new(session->tracks);
    session->barrier = barrier_new(session);
    session->triggers = plan ? triggers_new(session) : NULL;
    return session;
}

static void leave_out(struct source *source, const GError *failure)
{
    session_tell(source->session, SESSION_LOG_FAULT, "%s; recording without it", failure->message);
    source->session->has_failed = true;
    source_destroy(source);
}

struct session *session_new(const struct plan *plan, const struct session_owner *owner,
                            GError **error)
{
    struct session *session = new_empty_session(plan, owner, error);

    for (guint i = 0; session && i < plan->sources->len; i++) {
        const struct planned_source *planned =
            &g_array_index(plan->sources, struct planned_source, i);
        g_autoptr(GError) failure = NULL;

        g_ptr_array_add(session->sources, source_new(session, planned));
        if (source_check(source_at(session, i), &failure))
            continue;
        if (has_outer_service(session)) {
            leave_out(source_at(session, i), failure);
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            g_clear_pointer(&session, session_free);
        }
    }
    return session;
}

void session_free(struct session *session)
{
    g_array_unref(session->timers);
    snapshot_cancel_all(session);
    g_clear_pointer(&session->triggers, triggers_free);
    for (guint i = 0; i < session->sources->len; i++)
        source_destroy(source_at(session, i));
    g_ptr_array_unref(session->sources);
    writer_free(session->writer);
    if (session->sink)
        sink_free(session->sink);
    chunk_pool_free(session->pool);
    g_clear_pointer(&session->store, memory_store_free);
    barrier_free(session->barrier);
    losses_free(session->losses);
    track_set_free(session->tracks);
    g_array_unref(session->subscriptions);
    mailbox_free(session->mailbox);
    g_free(session);
}

/* A source that fails is left out, unless the session would be wrong or empty without it. */
static bool advance_sources(struct session *session, bool (*step)(struct source *, GError **),
                            GError **error)
{
    guint alive = 0;

    for (guint i = 0; i < session->sources->len; i++)
        alive += source_at(session, i)->phase != SOURCE_DESTROYED;
    for (guint i = 0; i < session->sources->len; i++) {
        struct source *source = source_at(session, i);
        g_autoptr(GError) failure = NULL;

        if (source->phase == SOURCE_DESTROYED || step(source, &failure))
            continue;
        if (!has_outer_service(session) && (--alive == 0 || failure->code == EINVAL ||
                                            source->plugin->flags & PROBESD_ESSENTIAL)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        leave_out(source, failure);
    }
    return true;
}

bool session_setup(struct session *session, GError **error)
{
    return advance_sources(session, source_setup, error);
}

void session_commit(struct session *session)
{
    losses_mark(session->losses, &session->writer->public);
    for (guint i = 0; i < session->sources->len; i++)
        writer_commit(source_at(session, i)->public.writer);
    writer_commit(&session->writer->public);
}

static gboolean on_commit_due(void *data)
{
    struct session *session = data;

    /* When chunks are scarce, those in hand are better filled than handed over. */
    if (!chunk_pool_status(session->pool).is_exhausted)
        session_commit(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_flush_due(void *session)
{
    session_flush(session, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

/* A reader that is behind gains nothing from another flush. */
static gboolean on_stream_flush_due(void *data)
{
    struct session *session = data;

    if (barrier_is_idle(session->barrier) &&
        chunk_pool_status(session->pool).stalled_ms < STREAM_FLUSH_PERIOD_MS)
        session_flush(session, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

static bool writes_stream(const struct session *session)
{
    struct stat output;

    return !session->store && !session->is_replay && fstat(session->fd, &output) == 0 &&
           (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

static gboolean on_clock_snapshot_due(void *session)
{
    write_clock_snapshot(session);
    return G_SOURCE_CONTINUE;
}

void session_describe_again(struct session *session)
{
    write_machine(session);
    for (guint i = 0; i < session->sources->len; i++)
        if (source_at(session, i)->phase == SOURCE_RUNNING)
            source_clear_state(source_at(session, i));
}

void session_note(struct session *session, const char *text)
{
    if (session->phase == SESSION_RUNNING || session->phase == SESSION_STOPPING)
        track_write_event(&session->writer->public,
                          track_set_get(session->tracks, "probesd errors", PROBESD_TRACK_SLICES),
                          trace_time(), PROBESD_INSTANT, text, NULL, 0);
}

static gboolean on_clear_due(void *session)
{
    session_describe_again(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_rotation_due(void *session)
{
    delivery_rotate(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_duration_over(void *session)
{
    session_begin_stop(session);
    return G_SOURCE_CONTINUE;
}

static void add_timer(struct session *session, int64_t period_ms, GSourceFunc callback)
{
    if (period_ms) {
        const guint id = g_timeout_add((guint)period_ms, callback, session);

        g_array_append_val(session->timers, id);
    }
}

static void start_timers(struct session *session)
{
    const struct probesd_value *options = session->plan->options;
    const int64_t clear_period_ms =
        probesd_get_int(probesd_get(options, "incremental_state_config"), "clear_period_ms");

    add_timer(session, COMMIT_PERIOD_MS, on_commit_due);
    add_timer(session, probesd_get_int(options, "duration_ms"), on_duration_over);
    add_timer(session, probesd_get_int(options, "flush_period_ms"), on_flush_due);
    add_timer(session, writes_stream(session) ? STREAM_FLUSH_PERIOD_MS : 0, on_stream_flush_due);
    add_timer(session,
              probesd_get_int(probesd_get(options, "builtin_data_sources"), "snapshot_interval_ms"),
              on_clock_snapshot_due);
    add_timer(session, clear_period_ms || !session->store ? clear_period_ms : RING_CLEAR_PERIOD_MS,
              on_clear_due);
    add_timer(session, probesd_get_int(options, "rotate_period_ms"), on_rotation_due);
}

bool session_start_sources(struct session *session, GError **error)
{
    session->start_time = trace_time();
    write_service_event(session, SERVICE_TRACING_STARTED);
    writer_commit(&session->writer->public);
    if (!advance_sources(session, source_start, error))
        return false;
    write_service_event(session, SERVICE_SOURCES_STARTED);
    session_commit(session);
    start_timers(session);
    return true;
}

bool session_start(struct session *session, int fd, GError **error)
{
    if (!delivery_start(session, fd, error))
        return false;
    session->phase = SESSION_RUNNING;
    write_preamble(session);
    triggers_arm(session->triggers);
    return plan_trigger_mode(session->plan) == TRIGGER_START ||
           session_start_sources(session, error);
}

void session_flush(struct session *session, session_flushed_fn *flushed, void *data)
{
    if (session->phase == SESSION_RUNNING || session->phase == SESSION_STOPPING)
        barrier_flush(session->barrier, flushed, data);
    else if (flushed)
        flushed(data, session->phase >= SESSION_STOPPED && !session->has_failed);
}

void session_begin_stop(struct session *session)
{
    if (session->phase != SESSION_RUNNING)
        return;
    session->phase = SESSION_STOPPING;
    g_array_set_size(session->timers, 0);
    if (session->store)
        session_describe_again(session);
    barrier_stop(session->barrier);
}

void session_stop(struct session *session)
{
    session->was_interrupted = true;
    session_begin_stop(session);
}

void session_write_ending(struct session *session)
{
    write_service_event(session, SERVICE_TRACING_STOPPED);
    write_clock_snapshot(session);
    for (guint i = 0; i < session->sources->len; i++)
        source_destroy(source_at(session, i));
    write_trace_stats(session, &session->writer->public, losses_total(session->losses));
}

static void on_buffers_written(void *session, const GError *error)
{
    if (error)
        session_fail(session, error->message);
}

void session_end(struct session *session)
{
    session->phase = SESSION_STOPPED;
    /* Only now has the last chunk reached the buffers. */
    losses_add_refusals(session->losses, session->store);
    losses_tell(session->losses, session);
    delivery_report(session);
    triggers_finish(session->triggers);
    if (session->store && !plan_writes_series(session->plan))
        snapshot_take(session, (struct snapshot_request){session->fd, session->final_snapshot_since,
                                                         on_buffers_written, session});
    session_end_if_done(session);
}

void session_end_if_done(struct session *session)
{
    if (session->phase != SESSION_STOPPED || session->snapshots)
        return;
    const bool fails_on_loss =
        probesd_get_bool(session->plan->options, "fail_on_loss") && losses_total(session->losses);
    session->phase = SESSION_ENDED;
    session->owner.ended(session->owner.data, session->has_failed ? STATUS_FAILED
                                              : fails_on_loss     ? STATUS_DATA_LOST
                                                                  : STATUS_DONE);
}

bool session_is_replay(const struct session *session)
{
    return session->is_replay;
}

uint64_t session_bytes_written(const struct session *session)
{
    return session->snapshot_bytes +
           (session->sink ? atomic_load(&sink_status(session->sink)->bytes) : 0);
}

uint64_t session_events(const struct session *session)
{
    uint64_t events = 0;

    for (guint i = 0; i < session->sources->len; i++)
        events += source_events(source_at(session, i));
    return events;
}

uint64_t session_events_lost(const struct session *session)
{
    uint64_t lost = losses_total(session->losses);

    for (guint i = 0; i < session->sources->len; i++)
        lost += source_unreported_losses(source_at(session, i));
    if (session->store && session->phase < SESSION_STOPPED)
        lost += memory_store_refusals(session->store).events;
    return lost;
}

bool run_action(const struct registry *registry, const struct session_owner *owner,
                const char *action, const char *argument, GError **error)
{
    struct session *session = new_empty_session(NULL, owner, error);
    bool ok = session != NULL;

    for (guint i = 0; ok && i < registry->plugins->len; i++) {
        const struct plugin *plugin = registry->plugins->pdata[i];
        const struct probesd_value *defaults = values_new(NULL, plugin_options(plugin));

        g_ptr_array_add(session->sources,
                        source_new(session, &(struct planned_source){plugin, defaults, 0}));
        ok = source_act(source_at(session, i), action, argument, error);
        source_destroy(source_at(session, i));
        values_free(defaults);
    }
    if (session)
        session_free(session);
    return ok;
}
