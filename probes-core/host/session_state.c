#include "host/session_state.h"

enum {
    /* Rings, rotation and size limits work in whole chunks, which must be small beside them. */
    CHUNKS_PER_LIMIT = 20,
    SMALLEST_CHUNK = 4096,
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

static size_t chunk_size(const struct session *session)
{
    uint64_t limit = MAX(config_rotation_size(session->config),
                         (uint64_t)session_option(session, "max_file_size_bytes"));

    if (config_has_buffers(session->config))
        PROBESD_FOR_EACH (buffer, session->config->options, "buffers")
            limit = MAX(limit, (uint64_t)probesd_get_int(buffer, "size_kb") * 1024);
    return limit ? (size_t)CLAMP(limit / CHUNKS_PER_LIMIT, SMALLEST_CHUNK, CHUNK_CAPACITY)
                 : CHUNK_CAPACITY;
}

struct writer *session_new_writer(struct session *session)
{
    struct writer *writer = writer_new(session->pool, session->host, ++session->writer_count);
    const struct session_config *config = session->config;

    writer->isolates_chunks =
        has_outer_service(session) || config_has_buffers(config) || config_rotates(config);
    writer->chunk_size = chunk_size(session);
    if (has_outer_service(session))
        writer_mark_dependent(writer);
    return writer;
}

void session_end_if_done(struct session *session)
{
    if (session->phase != SESSION_STOPPED || session->snapshots)
        return;
    const bool fails_on_loss =
        probesd_get_bool(session->config->options, "fail_on_loss") && losses_total(session->losses);
    session->phase = SESSION_ENDED;
    session->owner.ended(session->owner.data, session->has_failed ? STATUS_FAILED
                                              : fails_on_loss     ? STATUS_DATA_LOST
                                                                  : STATUS_DONE);
}
