#include "host/session_output.h"

#include "host/barrier.h"
#include "host/sources.h"
#include "output/file_lock.h"
#include "output/rotation.h"

#include <inttypes.h>

struct file_settings session_file_settings(const struct session *session)
{
    const struct probesd_value *compression = probesd_get(session->config->options, "compression");
    const struct probesd_value *zstd = probesd_get(compression, "zstd");
    const bool deflates = probesd_get(compression, "deflate")->is_set ||
                          session_option(session, "compression_type") == COMPRESSION_TYPE_DEFLATE;

    return (struct file_settings){.compression = {zstd->is_set ? CODEC_ZSTD
                                                  : deflates   ? CODEC_DEFLATE
                                                               : CODEC_NONE,
                                                  (int)probesd_get_int(zstd, "level")},
                                  .size_limit =
                                      (uint64_t)session_option(session, "max_file_size_bytes")};
}

static void deliver_news(void *target, const void *message G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    struct session *session = target;

    if (file_has_ended(&session->status))
        barrier_stop(session->barrier);
    barrier_poke(session->barrier);
}

static void on_news(void *data)
{
    struct session *session = data;

    mailbox_post(session->mailbox, deliver_news, session, NULL, 0);
}

static void deliver_rotation(void *target, const void *message G_GNUC_UNUSED,
                             size_t size G_GNUC_UNUSED)
{
    struct session *session = target;

    if (session->phase == SESSION_RUNNING) {
        sources_describe_again(session);
        sources_commit(session);
    }
}

static void on_rotated(void *data)
{
    struct session *session = data;

    mailbox_post(session->mailbox, deliver_rotation, session, NULL, 0);
}

static void deliver_to_file(void *writer, const struct chunk *chunk)
{
    file_writer_add(writer, chunk->bytes, chunk->size);
}

static struct memory_store *new_store(const struct session *session)
{
    struct memory_store *store = memory_store_new();

    PROBESD_FOR_EACH (buffer, session->config->options, "buffers")
        memory_store_add_buffer(store, (size_t)probesd_get_int(buffer, "size_kb") * 1024,
                                probesd_get_int(buffer, "fill_policy") != FILL_POLICY_DISCARD);
    return store;
}

static struct rotation *new_rotation(struct session *session, const struct file_settings *file,
                                     GError **error)
{
    const struct rotation_setup setup = {
        .series = session_series(session),
        .file_size = config_rotation_size(session->config),
        .disk_cap = (uint64_t)session_option(session, "max_total_size_bytes"),
        .file = *file,
        .status = &session->status,
        .rotated = on_rotated,
        .data = session};

    if (setup.file_size < (uint64_t)session_option(session, "rotate_size_bytes"))
        session_tell(session, PROBESD_LOG_WARNING,
                     "files are rotated at %" PRIu64 " bytes, since removing a larger one would "
                     "leave much less than the disk cap",
                     setup.file_size);
    return rotation_new(&setup, error);
}

bool session_output_start(struct session *session, int fd, GError **error)
{
    struct file_settings file = session_file_settings(session);
    struct output_setup setup = {.pool = session->pool,
                                 .host = session->host,
                                 .status = &session->status,
                                 .notify = on_news,
                                 .data = session};

    file.pool = session->pool;
    if (config_writes_series(session->config) && !session_series(session))
        return fail(error, EINVAL, "a session that writes several files needs a file name for -o");
    if (!file_lock(fd))
        return fail(error, EIO, "cannot write the trace: " FILE_IS_LOCKED);
    session->fd = fd;
    if (has_outer_service(session)) {
        setup.deliver = session->owner.service.deliver;
        setup.destination = session->owner.service.destination;
    } else if (config_has_buffers(session->config)) {
        setup.deliver = memory_store_add;
        setup.destination = session->store = new_store(session);
    } else if (config_rotates(session->config)) {
        setup.deliver = rotation_add;
        setup.destination = session->rotation = new_rotation(session, &file, error);
    } else {
        setup.deliver = deliver_to_file;
        setup.destination = session->file_writer = file_writer_new(fd, &file, &session->status);
    }
    return setup.destination && (session->output = output_start(&setup, error));
}

void session_output_free(struct session *session)
{
    g_clear_pointer(&session->output, output_free);
    g_clear_pointer(&session->file_writer, file_writer_free);
    g_clear_pointer(&session->rotation, rotation_free);
    g_clear_pointer(&session->store, memory_store_free);
    if (session->fd >= 0)
        file_unlock(session->fd);
}

static bool awaits_content(const struct session *session)
{
    return session->owner.file && trace_file_awaits_content(session->owner.file);
}

static void publish(struct session *session)
{
    g_autoptr(GError) error = NULL;

    if (!trace_file_publish(session->owner.file, &error))
        session_fail(session, error->message);
}

static void on_content_flushed(void *data, bool is_complete G_GNUC_UNUSED)
{
    struct session *session = data;

    session->is_publishing = false;
    if (awaits_content(session) && !atomic_load(&session->status.error) &&
        output_written_events(session->output))
        publish(session);
}

void session_output_check_content(struct session *session)
{
    /* Whether a replay has anything to offer shows only at its end. */
    if (!awaits_content(session) || !session->file_writer || session->is_replay ||
        session->is_publishing || !sources_have_content(session))
        return;
    session->is_publishing = true;
    barrier_flush(session->barrier, on_content_flushed, session);
}

bool session_output_report(struct session *session)
{
    const struct chunk_pool_status pool = chunk_pool_status(session->pool);
    const int cause = atomic_load(&session->status.error);

    if (atomic_load(&session->status.is_full))
        session_tell(session, PROBESD_LOG_WARNING,
                     "the trace has reached max_file_size_bytes, and ends there");
    if (!cause && pool.released == pool.submitted)
        return true;
    const uint64_t recorded = sources_events(session);
    g_autofree char *text =
        g_strdup_printf("cannot write the trace: %s; it ends after %" PRIu64
                        " bytes, and the rest is lost: about %" PRIu64 " of %" PRIu64 " events",
                        cause ? g_strerror(cause) : "the output has stopped taking data",
                        (uint64_t)atomic_load(&session->status.bytes),
                        recorded - MIN(recorded, output_written_events(session->output)), recorded);
    session_fail(session, text);
    return false;
}

void session_output_finish(struct session *session, bool is_whole)
{
    if (!awaits_content(session))
        return;
    /* A recording in which nothing happened is an answer too. */
    if (is_whole && session->start_time && atomic_load(&session->status.bytes) &&
        (!session->has_failed || (!session->is_replay && sources_have_content(session)))) {
        publish(session);
        return;
    }
    atomic_store(&session->status.bytes, 0);
    session_tell(session, PROBESD_LOG_WARNING, "%s is left as it was",
                 trace_file_name(session->owner.file));
}
