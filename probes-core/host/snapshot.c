#include "host/snapshot.h"

#include "host/barrier.h"
#include "host/service_packets.h"
#include "host/session_output.h"
#include "host/sources.h"
#include "lib/clock.h"
#include "output/file_lock.h"
#include "output/tracks.h"

enum {
    MAX_AT_ONCE = 4,
    STALL_MS = 5000,
};

struct snapshot {
    struct session *session;
    uint64_t number;
    struct snapshot_request request;
    GPtrArray *chunks;
    struct file_writer *writer;
    struct file_status status;
    uint64_t bytes_at_last_look;
    pthread_t thread;
    bool has_thread;
    guint stall_timer;
};

static void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot->has_thread) {
        pthread_cancel(snapshot->thread);
        pthread_join(snapshot->thread, NULL);
    }
    snapshot->session->snapshots = g_slist_remove(snapshot->session->snapshots, snapshot);
    atomic_fetch_add(&snapshot->session->status.bytes, atomic_load(&snapshot->status.bytes));
    if (snapshot->request.fd != snapshot->session->fd)
        file_unlock(snapshot->request.fd);
    g_clear_handle_id(&snapshot->stall_timer, g_source_remove);
    g_clear_pointer(&snapshot->writer, file_writer_free);
    g_clear_pointer(&snapshot->chunks, g_ptr_array_unref);
    g_free(snapshot);
}

void snapshot_cancel_all(struct session *session)
{
    g_slist_free_full(g_slist_copy(session->snapshots), (GDestroyNotify)snapshot_free);
}

static void conclude(struct snapshot *snapshot, const char *problem)
{
    struct session *session = snapshot->session;
    const struct snapshot_request request = snapshot->request;
    g_autoptr(GError) error = NULL;

    if (problem)
        fail(&error, EIO, "cannot write the trace: %s", problem);
    snapshot_free(snapshot);
    request.done(request.data, error);
    session_end_if_done(session);
}

/* By number, since it may have been given up on just as it finished. */
static void deliver_written(void *session, const void *number, size_t size G_GNUC_UNUSED)
{
    for (const GSList *link = ((const struct session *)session)->snapshots; link;
         link = link->next) {
        struct snapshot *snapshot = link->data;

        if (snapshot->number != *(const uint64_t *)number)
            continue;
        pthread_join(snapshot->thread, NULL);
        snapshot->has_thread = false;
        const int cause = atomic_load(&snapshot->status.error);
        conclude(snapshot, cause ? g_strerror(cause) : NULL);
        return;
    }
}

static void *write_chunks(void *data)
{
    struct snapshot *snapshot = data;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_setname_np(pthread_self(), "probesd-snap");
    for (guint i = 0; i < snapshot->chunks->len; i++) {
        gsize size;
        const uint8_t *packets = g_bytes_get_data(snapshot->chunks->pdata[i], &size);

        file_writer_add(snapshot->writer, packets, size);
    }
    file_writer_finish(snapshot->writer);
    mailbox_post(snapshot->session->mailbox, deliver_written, snapshot->session, &snapshot->number,
                 sizeof snapshot->number);
    return NULL;
}

static gboolean look_for_stall(void *data)
{
    struct snapshot *snapshot = data;
    const uint64_t bytes = atomic_load(&snapshot->status.bytes);

    if (bytes == snapshot->bytes_at_last_look)
        conclude(snapshot, "the output has stopped taking data");
    else
        snapshot->bytes_at_last_look = bytes;
    return G_SOURCE_CONTINUE;
}

static void state_window(const struct session *session, struct probesd_writer *writer,
                         uint64_t since)
{
    const struct probesd_track *track =
        track_set_get(session->tracks, "Snapshot", PROBESD_TRACK_SLICES);

    track_write_event(writer, track, since, PROBESD_SLICE_BEGIN, "whole on all CPUs", NULL, 0);
    track_write_event(writer, track, MAX(since, session->whole_until), PROBESD_SLICE_END, NULL,
                      NULL, 0);
}

static void mark_refusals(const struct session *session, struct probesd_writer *writer)
{
    struct losses *losses = losses_new(session->tracks);

    losses_add_refusals(losses, session->store);
    losses_mark(losses, writer);
    if (losses_total(losses))
        write_trace_stats(session, writer,
                          losses_total(session->losses) +
                              (session->phase < SESSION_STOPPED ? losses_total(losses) : 0));
    losses_free(losses);
}

/* These belong to this snapshot alone, and no full buffer may refuse them, so they go through a
 * pool of their own. */
static void add_own_packets(struct snapshot *snapshot, uint64_t whole_since)
{
    struct session *session = snapshot->session;
    struct chunk_pool *pool = chunk_pool_new();
    struct writer *writer = writer_new(pool, session->host, ++session->writer_count);

    mark_refusals(session, &writer->public);
    if (!session->is_replay)
        state_window(session, &writer->public, MAX(whole_since, session->start_time));
    if (writer->chunk)
        g_ptr_array_add(snapshot->chunks, g_bytes_new(writer->chunk->bytes, writer->chunk->size));
    writer_free(writer);
    chunk_pool_free(pool);
}

static void begin_writing(void *data, bool is_complete G_GNUC_UNUSED)
{
    struct snapshot *snapshot = data;
    struct session *session = snapshot->session;
    const struct file_settings settings = session_file_settings(session);
    uint64_t whole_since;

    snapshot->chunks = memory_store_collect(session->store, snapshot->request.since, &whole_since);
    add_own_packets(snapshot, whole_since);
    if (memory_store_is_too_small(session->store))
        session_tell(
            session, PROBESD_LOG_WARNING,
            "the ring is too small to keep any events; give it at least 1 MiB for each CPU");
    snapshot->writer = file_writer_new(snapshot->request.fd, &settings, &snapshot->status);
    const int cause = pthread_create(&snapshot->thread, NULL, write_chunks, snapshot);
    snapshot->has_thread = cause == 0;
    if (cause)
        conclude(snapshot, g_strerror(cause));
    else
        snapshot->stall_timer = g_timeout_add(STALL_MS, look_for_stall, snapshot);
}

void snapshot_take(struct session *session, struct snapshot_request request)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);

    snapshot->session = session;
    snapshot->number = ++session->snapshot_count;
    snapshot->request = request;
    session->snapshots = g_slist_prepend(session->snapshots, snapshot);
    if (session->phase == SESSION_STOPPED) {
        begin_writing(snapshot, true);
        return;
    }
    sources_describe_again(session);
    barrier_flush(session->barrier, begin_writing, snapshot);
}

void snapshot_on_request(struct session *session, struct snapshot_request request)
{
    g_autoptr(GError) error = NULL;

    if (!config_has_buffers(session->config))
        fail(&error, EINVAL,
             "the session streams to its output and has no ring to take a snapshot of; start it "
             "with --ring");
    else if (session->phase != SESSION_RUNNING)
        fail(&error, EIO, "the session is not recording");
    else if (g_slist_length(session->snapshots) >= MAX_AT_ONCE)
        fail(&error, EIO, "%d snapshots of the session are already being written", MAX_AT_ONCE);
    else if (!file_lock(request.fd))
        fail(&error, EIO, "cannot write the snapshot: " FILE_IS_LOCKED);
    if (error)
        request.done(request.data, error);
    else
        snapshot_take(session, request);
}
