#include "host/host_table.h"

#include "host/barrier.h"
#include "host/service_packets.h"
#include "host/topics.h"
#include "host/triggers.h"
#include "host/watch.h"
#include "lib/clock.h"
#include "lib/nearest.h"
#include "output/tracks.h"
#include "services/services.h"

G_GNUC_PRINTF(3, 0)
static void log_for(struct probesd_source *public, enum probesd_log_level level, const char *format,
                    va_list arguments)
{
    const struct source *source = source_of(public);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    if (level == PROBESD_LOG_RESULT)
        session_tell(source->session, level, "%s", text);
    else
        session_tell(source->session, level, "%s: %s", source->plugin->name, text);
}

static void deliver_failure(void *target, const void *message G_GNUC_UNUSED,
                            size_t size G_GNUC_UNUSED)
{
    struct source *source = target;

    source_report_failure(source);
    if (!(source->plugin->flags & PROBESD_ESSENTIAL))
        return;
    if (has_outer_service(source->session)) {
        source_destroy(source);
        barrier_poke(source->session->barrier);
    } else {
        barrier_stop(source->session->barrier);
    }
}

/* A callback that returns an error takes the reason with it. The mail covers other callers. */
G_GNUC_PRINTF(2, 0)
static void fail_for(struct probesd_source *public, const char *format, va_list arguments)
{
    struct source *source = source_of(public);
    char *reason = g_strdup_vprintf(format, arguments);
    char *none = NULL;

    if (atomic_compare_exchange_strong(&source->failure, &none, reason))
        mailbox_post(source->session->mailbox, deliver_failure, source, NULL, 0);
    else
        g_free(reason);
}

static void report_loss(struct probesd_source *public, uint64_t time, int32_t cpu,
                        const char *stage, uint64_t count)
{
    const struct source *source = source_of(public);

    losses_add(source->session->losses, source->plugin->name, time, cpu, stage, count);
}

static void declare_replay(struct probesd_source *public)
{
    source_of(public)->is_replay = true;
    source_of(public)->session->is_replay = true;
}

static void deliver_finish(void *session, const void *message G_GNUC_UNUSED,
                           size_t size G_GNUC_UNUSED)
{
    barrier_stop(((struct session *)session)->barrier);
}

static void finish(struct probesd_source *public)
{
    struct session *session = source_of(public)->session;

    /* An outer service alone ends its sessions. */
    if (!has_outer_service(session))
        mailbox_post(session->mailbox, deliver_finish, session, NULL, 0);
}

static struct probesd_writer *new_writer(struct probesd_source *public)
{
    /* Beside the chunk that it fills, one may be waiting for the output. */
    chunk_pool_widen(source_of(public)->session->pool);
    return &source_new_writer(source_of(public))->public;
}

static const struct probesd_track *track(struct probesd_source *public, const char *name,
                                         enum probesd_track_kind kind)
{
    return track_set_get(source_of(public)->tracks, name, kind);
}

static void deliver_trigger(void *target, const void *name, size_t size G_GNUC_UNUSED)
{
    struct session *session = target;
    g_autoptr(GError) error = NULL;

    if (has_outer_service(session))
        session->owner.service.trigger(session->owner.data, name);
    /* It may fire after the end, or be one that this session has no use for. */
    else if (!triggers_fire(session->triggers, name, trace_time(), TRIGGER_FROM_SOURCE, &error) &&
             error->code == EINVAL)
        write_trigger(session, name);
}

static void trigger(struct probesd_source *public, const char *name)
{
    struct session *session = source_of(public)->session;

    mailbox_post(session->mailbox, deliver_trigger, session, name, strlen(name) + 1);
}

static _Atomic(probesd_metatrace_fn *) metatrace_recorder;

static void metatrace(const char *name, uint64_t time, int64_t value, bool is_counter)
{
    probesd_metatrace_fn *recorder = atomic_load(&metatrace_recorder);

    if (recorder)
        recorder(name, time, value, is_counter);
}

static void record_metatrace(uint32_t tags, probesd_metatrace_fn *recorder)
{
    atomic_store(&metatrace_recorder, recorder);
    __atomic_store_n(&host_table.metatrace_tags, tags, __ATOMIC_RELAXED);
}

static void get_pointer_hash(struct probesd_source *public, uint32_t pointer_size,
                             uint64_t kernel_address, struct probesd_pointer_hash *hash)
{
    pointer_hash_init(hash, source_of(public)->session->pointer_key, pointer_size, kernel_address);
}

static const void *get_service(struct probesd_source *public G_GNUC_UNUSED, const char *name,
                               uint32_t revision)
{
    static const struct probesd_pointer_hash_service hashing = {sizeof hashing, get_pointer_hash};

    return service_find(name, revision, &hashing);
}

struct probesd_host host_table = {
    .size = sizeof host_table,
    .now = trace_time,
    .log = log_for,
    .fail = fail_for,
    .nearest_name = nearest_name,
    .acknowledge = barrier_acknowledge,
    .report_loss = report_loss,
    .declare_replay = declare_replay,
    .finish = finish,
    .new_writer = new_writer,
    .set_patience = writer_set_timeout,
    .begin_packet = writer_begin_packet,
    .end_packet = writer_end_packet,
    .commit = writer_commit,
    .track = track,
    .counter = track_write_counter,
    .real_counter = track_write_real_counter,
    .event = track_write_event,
    .watch_timer = watch_timer,
    .watch_fd = watch_fd,
    .cancel_watch = watch_cancel,
    .subscribe = topic_subscribe,
    .has_subscribers = topic_has_subscribers,
    .publish = topic_publish,
    .trigger = trigger,
    .metatrace = metatrace,
    .record_metatrace = record_metatrace,
    .count_events = writer_count_events,
    .get_service = get_service,
};
