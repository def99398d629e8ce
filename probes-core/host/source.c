#include "host/source.h"

#include "host/guard.h"
#include "lib/clock.h"
#include "output/tracks.h"

#include <errno.h>

enum {
    /* Beyond the session's deadlines, after which a callback is taken never to return. */
    HANG_MARGIN_MS = 5000,
    SETUP_HANG_MARGIN_MS = 15000,
};

static uint64_t hang_timeout_ms(const struct source *source)
{
    const struct session *session = source->session;
    const bool is_running = source->phase == SOURCE_RUNNING || source->phase == SOURCE_STOPPING;

    /* Setting the kernel up and putting it back take as long as the kernel does. */
    if (!is_running && source->plugin->flags & PROBESD_ESSENTIAL)
        return 0;
    return (source->phase == SOURCE_NEW ? SETUP_HANG_MARGIN_MS : HANG_MARGIN_MS) +
           (uint64_t)MAX(session_option(session, "flush_timeout_ms"),
                         session_option(session, "data_source_stop_timeout_ms"));
}

uint64_t source_enter(const struct source *source)
{
    guard_enter(source->plugin->name, hang_timeout_ms(source));
    return probesd_meta_begin(source->session->host, PROBESD_META_HOST);
}

void source_leave(const struct source *source, uint64_t entered, const char *name)
{
    guard_leave();
    if (entered) {
        g_autofree char *label = g_strconcat(source->plugin->name, " ", name, NULL);

        probesd_meta_end(source->session->host, entered, g_intern_string(label));
    }
}

static void free_writer(void *writer)
{
    writer_free(writer);
}

struct writer *source_new_writer(struct source *source)
{
    struct writer *writer = session_new_writer(source->session);

    writer->buffer = source->buffer;
    if (source->is_replay)
        writer->request.timeout_ms = NO_TIMEOUT;
    writer_set_closed(writer, source->phase == SOURCE_NEW);
    g_ptr_array_add(source->writers, writer);
    return writer;
}

struct source *source_new(struct session *session, const struct source_config *config)
{
    struct source *source = g_new0(struct source, 1);
    const struct plugin *plugin = config->plugin;

    source->buffer = config->buffer;
    source->session = session;
    source->plugin = &plugin->entry;
    source->is_observer = plugin->entry.flags & PROBESD_OBSERVER;
    source->state = g_malloc0(plugin->entry.state_size);
    source->writers = g_ptr_array_new_with_free_func(free_writer);
    source->watches = g_ptr_array_new_with_free_func(g_free);
    source->tracks = track_set_new(HOST_TRACK_SET + 1 + session->sources->len);

    struct writer *writer = source_new_writer(source);
    writer_make_urgent(writer);
    source->public = (struct probesd_source){
        .size = sizeof source->public,
        .command_pid = session->owner.command_pid,
        .owner_uid = session->owner.uid,
        .host = session->host,
        .options = config->options,
        .writer = &writer->public,
        .is_restricted = session->config->is_restricted,
    };
    return source;
}

uint64_t source_events(const struct source *source)
{
    uint64_t events = 0;

    for (guint i = 0; i < source->writers->len; i++)
        events +=
            atomic_load(&((const struct writer *)source->writers->pdata[i])->committed_events);
    return events;
}

void source_count_losses(struct source *source)
{
    static const char *const stages[WRITER_LOSS_COUNT] = {
        [WRITER_NO_CHUNK] = "output buffer",
        [WRITER_OVERSIZED] = "packet over the size limit",
        [WRITER_SPOILT] = "packet left open or overfilled",
        [WRITER_CLOSED] = "written before start or after stop",
    };

    for (enum writer_loss cause = 0; cause < WRITER_LOSS_COUNT; cause++) {
        uint64_t count = 0;

        /* Those of a source that missed its deadline are part of that loss. */
        if (cause == WRITER_CLOSED && !(source->phase == SOURCE_DESTROYED && source->has_stopped))
            continue;
        for (guint i = 0; i < source->writers->len; i++)
            count += atomic_exchange(
                &((struct writer *)source->writers->pdata[i])->lost_packets[cause], 0);
        if (count)
            losses_add(source->session->losses, source->plugin->name, trace_time(), PROBESD_NO_CPU,
                       stages[cause], count);
    }
}

static void close_writers(struct source *source, bool closed)
{
    for (guint i = 0; i < source->writers->len; i++)
        writer_set_closed(source->writers->pdata[i], closed);
}

static void cancel_watches(struct source *source)
{
    for (guint i = 0; i < source->watches->len; i++)
        g_clear_handle_id(&((struct probesd_watch *)source->watches->pdata[i])->id,
                          g_source_remove);
}

void source_destroy(struct source *source)
{
    if (source->phase == SOURCE_DESTROYED)
        return;
    source->phase = SOURCE_DESTROYED;
    source->awaited_ticket = 0;
    cancel_watches(source);
    close_writers(source, true);
    if (source->session->owner.linger_ms)
        g_usleep((gulong)source->session->owner.linger_ms * 1000);
    const uint64_t entered = source_enter(source);
    if (source->plugin->destroy)
        source->plugin->destroy(&source->public, source->state);
    source_leave(source, entered, "destroy");
    source_report_failure(source);
    for (guint i = 0; i < source->writers->len; i++)
        writer_commit(source->writers->pdata[i]);
    source_count_losses(source);
}

void source_free(struct source *source)
{
    g_ptr_array_unref(source->writers);
    g_ptr_array_unref(source->watches);
    track_set_free(source->tracks);
    g_free(atomic_load(&source->failure));
    g_free(source->state);
    g_free(source);
}

void source_report_failure(struct source *source)
{
    g_autofree char *reason = atomic_exchange(&source->failure, NULL);

    if (!reason)
        return;
    session_tell(source->session, SESSION_LOG_FAULT, "%s: %s", source->plugin->name, reason);
    source->session->has_failed = true;
}

static bool succeeded(struct source *source, const char *callback, int result, GError **error)
{
    if (result >= 0)
        return true;
    g_autofree char *reason = atomic_exchange(&source->failure, NULL);
    const int code = result == -EINVAL && source->phase == SOURCE_NEW ? EINVAL : EIO;

    return reason ? fail(error, code, "%s: %s", source->plugin->name, reason)
                  : fail(error, code, "%s: %s failed: %s", source->plugin->name, callback,
                         g_strerror(-result));
}

/* For the callbacks whose failure leaves the rest of the session running. */
static bool carry_on(struct source *source, const char *callback, int result)
{
    g_autoptr(GError) error = NULL;

    if (succeeded(source, callback, result, &error))
        return true;
    session_fail(source->session, error->message);
    return false;
}

static int call(struct source *source, const char *name,
                int (*callback)(struct probesd_source *, void *))
{
    const uint64_t entered = source_enter(source);
    const int result = callback ? callback(&source->public, source->state) : 0;

    source_leave(source, entered, name);
    return result;
}

bool source_check(struct source *source, GError **error)
{
    return succeeded(source, "check", call(source, "check", source->plugin->check), error);
}

bool source_setup(struct source *source, GError **error)
{
    return succeeded(source, "setup", call(source, "setup", source->plugin->setup), error);
}

static void sample(struct probesd_source *public, void *data G_GNUC_UNUSED)
{
    struct source *source = source_of(public);

    if (!carry_on(source, "sample", call(source, "sample", source->plugin->sample)))
    public->host->cancel_watch(source->sampler);
}

bool source_start(struct source *source, GError **error)
{
    source->phase = SOURCE_RUNNING;
    close_writers(source, false);
    if (!succeeded(source, "start", call(source, "start", source->plugin->start), error))
        return false;
    if (source->plugin->sample) {
        const int64_t period = probesd_get_int(source->public.options, "sample_period_ms");

        source->sampler =
            source->public.host->watch_timer(&source->public, (uint32_t)period, sample, NULL);
        sample(&source->public, NULL);
    }
    return true;
}

void source_note_answer(struct source *source)
{
    source->awaited_ticket = 0;
    if (source->phase == SOURCE_STOPPING) {
        source->has_stopped = true;
        close_writers(source, true);
    }
}

static bool request(struct source *source, const char *name,
                    int (*callback)(struct probesd_source *, void *, uint64_t), uint64_t ticket)
{
    const uint64_t entered = source_enter(source);
    const int result = callback ? callback(&source->public, source->state, ticket) : 0;

    source_leave(source, entered, name);
    if (result == PROBESD_PENDING)
        source->awaited_ticket = ticket;
    else if (result >= 0)
        source_note_answer(source);
    else
        source->awaited_ticket = 0;
    return carry_on(source, name, result);
}

bool source_flush(struct source *source, uint64_t ticket)
{
    return request(source, "flush", source->plugin->flush, ticket);
}

bool source_stop(struct source *source, uint64_t ticket)
{
    source->phase = SOURCE_STOPPING;
    cancel_watches(source);
    return request(source, "stop", source->plugin->stop, ticket);
}

void source_clear_state(struct source *source)
{
    for (guint i = 0; i < source->writers->len; i++)
        atomic_store(&((struct writer *)source->writers->pdata[i])->must_clear, true);
    const uint64_t entered = source_enter(source);
    if (source->plugin->clear_state)
        source->plugin->clear_state(&source->public, source->state);
    source_leave(source, entered, "clear_state");
}

bool source_act(struct source *source, const char *action, const char *argument, GError **error)
{
    if (!source->plugin->action)
        return true;
    guard_enter(source->plugin->name, 0);
    const int result = source->plugin->action(&source->public, source->state, action, argument);
    guard_leave();
    return succeeded(source, action, result, error);
}
