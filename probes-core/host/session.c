#include "host/session.h"

#include "config/values.h"
#include "host/barrier.h"
#include "host/host_table.h"
#include "host/service_packets.h"
#include "host/session_output.h"
#include "host/snapshot.h"
#include "host/sources.h"
#include "host/timers.h"
#include "host/triggers.h"
#include "lib/clock.h"
#include "output/tracks.h"

static void free_source(void *source)
{
    source_free(source);
}

static void clear_subscription(void *subscription)
{
    g_free(((struct subscription *)subscription)->topic);
}

static void free_timer(void *timer)
{
    g_source_destroy(timer);
    g_source_unref(timer);
}

static void on_buffers_written(void *session, const GError *error)
{
    if (error)
        session_fail(session, error->message);
    session_output_finish(session, !error);
}

static void on_stopped(struct session *session)
{
    session->phase = SESSION_STOPPED;
    /* Only now has the last chunk reached the buffers. */
    losses_add_refusals(session->losses, session->store);
    g_autoptr(GPtrArray) losses = losses_describe(session->losses);
    for (guint i = 0; i < losses->len; i++)
        session_tell(session, SESSION_LOG_FAULT, "%s", (const char *)losses->pdata[i]);
    const bool is_whole = session_output_report(session);
    triggers_finish(session->triggers);
    if (session->store && !config_writes_series(session->config))
        snapshot_take(session, (struct snapshot_request){session->fd, session->final_snapshot_since,
                                                         on_buffers_written, session});
    else
        session_output_finish(session, is_whole);
    session_end_if_done(session);
}

static struct session *new_empty_session(const struct session_config *config,
                                         const struct session_owner *owner, GError **error)
{
    struct mailbox *mailbox = mailbox_new(error);

    if (!mailbox)
        return NULL;
    struct session *session = g_new0(struct session, 1);
    session->config = config;
    session->owner = *owner;
    session->host = &host_table;
    session->loop_thread = pthread_self();
    session->mailbox = mailbox;
    session->sources = g_ptr_array_new_with_free_func(free_source);
    session->subscriptions = g_array_new(false, false, sizeof(struct subscription));
    g_array_set_clear_func(session->subscriptions, clear_subscription);
    session->timers = g_ptr_array_new_with_free_func(free_timer);
    session->fd = -1;
    session->pool = chunk_pool_new();
    session->writer = session_new_writer(session);
    writer_make_urgent(session->writer);
    session->writer->buffer = owner->service.host_buffer;
    session->writer->counts_events = true; /* and has none */
    session->tracks = track_set_new(HOST_TRACK_SET);
    session->losses = losses_new(session->tracks);
    session->barrier = barrier_new(session, on_stopped);
    session->triggers = triggers_new(session);
    return session;
}

struct session *session_new(const struct session_config *config, const struct session_owner *owner,
                            GError **error)
{
    struct session *session = new_empty_session(config, owner, error);

    for (guint i = 0; session && i < config->sources->len; i++)
        g_ptr_array_add(
            session->sources,
            source_new(session, &g_array_index(config->sources, struct source_config, i)));
    if (session && !sources_check(session, error))
        g_clear_pointer(&session, session_free);
    return session;
}

void session_free(struct session *session)
{
    g_ptr_array_unref(session->timers);
    snapshot_cancel_all(session);
    triggers_free(session->triggers);
    sources_destroy(session);
    g_ptr_array_unref(session->sources);
    writer_free(session->writer);
    session_output_free(session);
    chunk_pool_free(session->pool);
    barrier_free(session->barrier);
    losses_free(session->losses);
    track_set_free(session->tracks);
    g_array_unref(session->subscriptions);
    mailbox_free(session->mailbox);
    g_free(session);
}

bool session_setup(struct session *session, GError **error)
{
    return sources_setup(session, error);
}

bool session_start(struct session *session, int fd, GError **error)
{
    if (!session_output_start(session, fd, error))
        return false;
    session->phase = SESSION_RUNNING;
    write_preamble(session);
    triggers_arm(session->triggers);
    if (config_trigger_mode(session->config) == TRIGGER_START)
        return true;
    if (!sources_start(session, error))
        return false;
    timers_start(session);
    /* What sources publish as they start may be what others need to be ready. */
    mailbox_deliver(session->mailbox);
    return true;
}

static bool is_recording(const struct session *session)
{
    return session->phase == SESSION_RUNNING || session->phase == SESSION_STOPPING;
}

void session_flush(struct session *session, session_flushed_fn *flushed, void *data)
{
    if (is_recording(session))
        barrier_flush(session->barrier, flushed, data);
    else if (flushed)
        flushed(data, session->phase >= SESSION_STOPPED && !session->has_failed);
}

void session_snapshot(struct session *session, int fd, session_snapshot_fn *done, void *data)
{
    snapshot_on_request(session, (struct snapshot_request){.fd = fd, .done = done, .data = data});
}

bool session_trigger(struct session *session, const char *name, uint64_t time, GError **error)
{
    return triggers_fire(session->triggers, name, time, TRIGGER_FROM_OWNER, error);
}

void session_describe_again(struct session *session)
{
    sources_describe_again(session);
}

void session_note(struct session *session, const char *text)
{
    if (is_recording(session))
        track_write_event(&session->writer->public,
                          track_set_get(session->tracks, "probesd errors", PROBESD_TRACK_SLICES),
                          trace_time(), PROBESD_INSTANT, text, NULL, 0);
}

void session_stop(struct session *session)
{
    session->was_interrupted = true;
    barrier_stop(session->barrier);
}

struct session_counts session_counts(const struct session *session)
{
    const bool has_uncounted_refusals = session->store && session->phase < SESSION_STOPPED;

    return (struct session_counts){
        .bytes = atomic_load(&session->status.bytes),
        .events = sources_events(session),
        .lost = losses_total(session->losses) +
                (has_uncounted_refusals ? memory_store_refusals(session->store).events : 0)};
}

bool run_action(const struct registry *registry, const struct session_owner *owner,
                const char *action, const char *argument, GError **error)
{
    struct session_config *config = session_config_of_valid(registry, json_object());
    struct session *session = new_empty_session(config, owner, error);
    bool ok = session != NULL;

    for (guint i = 0; ok && i < registry->plugins->len; i++) {
        const struct plugin *plugin = registry->plugins->pdata[i];
        const struct probesd_value *defaults = values_new(NULL, plugin_options(plugin));

        g_ptr_array_add(session->sources,
                        source_new(session, &(struct source_config){plugin, defaults, 0}));
        ok = source_act(source_at(session, i), action, argument, error);
        source_destroy(source_at(session, i));
        values_free(defaults);
    }
    g_clear_pointer(&session, session_free);
    session_config_free(config);
    return ok;
}
