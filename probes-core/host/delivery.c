#include "host/delivery.h"

#include "host/barrier.h"
#include "host/host_table.h"

#include <inttypes.h>

struct file_settings delivery_file_settings(const struct plan *plan)
{
    const struct probesd_value *compression = probesd_get(plan->options, "compression");
    const struct probesd_value *zstd = probesd_get(compression, "zstd");
    const bool deflates =
        probesd_get(compression, "deflate")->is_set ||
        probesd_get_int(plan->options, "compression_type") == COMPRESSION_TYPE_DEFLATE;

    return (struct file_settings){
        .compression = {zstd->is_set ? CODEC_ZSTD
                        : deflates   ? CODEC_DEFLATE
                                     : CODEC_NONE,
                        (int)probesd_get_int(zstd, "level")},
        .size_limit = (uint64_t)probesd_get_int(plan->options, "max_file_size_bytes")};
}

void delivery_trim(struct session *session, uint64_t coming_bytes)
{
    const uint64_t cap = (uint64_t)probesd_get_int(session->plan->options, "max_total_size_bytes");

    if (cap)
        file_series_trim(session->owner.series, cap - MIN(cap, coming_bytes));
}

static uint64_t piece_size(const struct session *session)
{
    const struct probesd_value *options = session->plan->options;
    const int64_t given = probesd_get_int(options, "rotate_size_bytes");

    /* Only whole pieces can be removed, so a cap needs them small. */
    return (uint64_t)(given || !plan_rotates(session->plan)
                          ? given
                          : probesd_get_int(options, "max_total_size_bytes") / 4);
}

static void cut_piece(void *data, bool is_complete G_GNUC_UNUSED)
{
    struct session *session = data;
    g_autoptr(GError) error = NULL;

    session->is_rotating = false;
    if (session->phase != SESSION_RUNNING || sink_is_switching(session->sink))
        return;
    const int fd = file_series_add(session->owner.series, false, &error);
    if (fd < 0) {
        session_fail(session, error->message);
        session_begin_stop(session);
        return;
    }
    sink_switch(session->sink, fd);
    session_describe_again(session);
    session_commit(session);
    delivery_trim(session, piece_size(session));
}

void delivery_rotate(struct session *session)
{
    if (session->phase != SESSION_RUNNING || session->is_rotating ||
        sink_is_switching(session->sink))
        return;
    /* After a flush, all CPUs pass to the new piece at about the same time. */
    session->is_rotating = true;
    barrier_flush(session->barrier, cut_piece, session);
}

static void deliver_news(void *target, const void *message G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    struct session *session = target;
    const struct file_status *status = sink_status(session->sink);

    if (atomic_load(&status->error) || atomic_load(&status->is_full))
        session_begin_stop(session);
    else if (sink_wants_next_piece(session->sink))
        delivery_rotate(session);
    barrier_poke(session->barrier);
}

static void on_news(void *data)
{
    struct session *session = data;

    mailbox_post(session->mailbox, deliver_news, session, NULL, 0);
}

bool delivery_start(struct session *session, int fd, GError **error)
{
    const struct plan *plan = session->plan;
    struct sink_setup setup = {.pool = session->pool,
                               .host = &host_table,
                               .deliver = session->owner.service.deliver,
                               .courier = session->owner.service.courier,
                               .fd = fd,
                               .owns_fd = plan_rotates(plan),
                               .file = delivery_file_settings(plan),
                               .piece_size = piece_size(session),
                               .notify = on_news,
                               .data = session};

    if (plan_writes_series(plan) && !session->owner.series)
        return fail(error, EINVAL, "a session that writes several files needs a file name for -o");
    session->fd = fd;
    if (plan_has_buffers(plan)) {
        setup.store = session->store = memory_store_new();
        PROBESD_FOR_EACH (buffer, plan->options, "buffers")
            memory_store_add_buffer(session->store,
                                    (size_t)probesd_get_int(buffer, "size_kb") * 1024,
                                    probesd_get_int(buffer, "fill_policy") != FILL_POLICY_DISCARD);
    }
    if (setup.owns_fd && (setup.fd = file_series_add(session->owner.series, false, error)) < 0)
        return false;
    session->sink = sink_start(&setup, error);
    return session->sink != NULL;
}

void delivery_report(struct session *session)
{
    const struct chunk_pool_status pool = chunk_pool_status(session->pool);
    const struct file_status *status = sink_status(session->sink);
    const int cause = atomic_load(&status->error);

    if (plan_rotates(session->plan))
        delivery_trim(session, 0);
    if (atomic_load(&status->is_full))
        session_tell(session, PROBESD_LOG_WARNING,
                     "the trace has reached max_file_size_bytes, and ends there");
    if (!cause && pool.released == pool.submitted)
        return;
    const uint64_t recorded = session_events(session);
    g_autofree char *text =
        g_strdup_printf("cannot write the trace: %s; it ends after %" PRIu64
                        " bytes, and the rest is lost: about %" PRIu64 " of %" PRIu64 " events",
                        cause ? g_strerror(cause) : "the output has stopped taking data",
                        session_bytes_written(session),
                        recorded - MIN(recorded, sink_written_events(session->sink)), recorded);
    session_fail(session, text);
}
