#include "output/output.h"

#include "lib/error.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define HIGHEST_PRIORITY (-20)

struct sink {
    struct sink_setup setup;
    pthread_t thread;
    struct file_writer *writer;
    struct file_status status;
    struct chunk *in_hand;
    atomic_uint_least64_t chunks;
    atomic_uint_least64_t written_events;
    atomic_uint_least64_t awaited_chunks;
    atomic_bool wants_next_piece;
    atomic_int next_fd; /* or -1 */
    uint64_t chunks_before_switch;
};

static void note_progress(void *pool)
{
    chunk_pool_note_progress(pool);
}

static void close_file(struct sink *sink)
{
    g_clear_pointer(&sink->writer, file_writer_free);
    if (sink->setup.owns_fd)
        close(sink->setup.fd);
}

static void switch_if_due(struct sink *sink)
{
    if (atomic_load(&sink->next_fd) < 0 || atomic_load(&sink->chunks) < sink->chunks_before_switch)
        return;
    file_writer_finish(sink->writer);
    close_file(sink);
    atomic_store(&sink->wants_next_piece, false);
    sink->setup.fd = atomic_exchange(&sink->next_fd, -1);
    sink->writer = file_writer_new(sink->setup.fd, &sink->setup.file, &sink->status);
}

/* Returns whether there is news. */
static bool write_chunk(struct sink *sink, const struct chunk *chunk)
{
    const bool had_ended = atomic_load(&sink->status.error) || atomic_load(&sink->status.is_full);

    switch_if_due(sink);
    file_writer_add(sink->writer, chunk->bytes, chunk->size);
    if (!atomic_load(&sink->status.error))
        atomic_fetch_add(&sink->written_events, chunk->events);
    if (sink->setup.piece_size && file_writer_size(sink->writer) >= sink->setup.piece_size) {
        atomic_store(&sink->wants_next_piece, true);
        return true;
    }
    return !had_ended && (atomic_load(&sink->status.error) || atomic_load(&sink->status.is_full));
}

static void deliver_chunk(struct sink *sink, const struct chunk *chunk)
{
    sink->setup.deliver(sink->setup.courier, chunk);
    atomic_fetch_add(&sink->status.bytes, chunk->size);
    atomic_fetch_add(&sink->written_events, chunk->events);
}

static void *run(void *data)
{
    struct sink *sink = data;
    const struct sink_setup *setup = &sink->setup;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_setname_np(pthread_self(), "probesd-output");
    /* To keep up on a busy machine. Users without the privilege do without. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), HIGHEST_PRIORITY);
    while ((sink->in_hand = chunk_pool_next(setup->pool))) {
        const uint64_t began = probesd_meta_begin(setup->host, PROBESD_META_HOST);
        bool has_news = false;

        if (setup->deliver)
            deliver_chunk(sink, sink->in_hand);
        else if (setup->store)
            memory_store_add(setup->store, sink->in_hand);
        else
            has_news = write_chunk(sink, sink->in_hand);
        probesd_meta_end(setup->host, began, "write");
        probesd_meta_counter(setup->host, PROBESD_META_HOST, "written bytes",
                             (int64_t)sink->in_hand->size);
        chunk_pool_note_progress(setup->pool);
        chunk_pool_release(setup->pool, g_steal_pointer(&sink->in_hand));
        if (atomic_fetch_add(&sink->chunks, 1) + 1 == atomic_load(&sink->awaited_chunks) ||
            has_news)
            setup->notify(setup->data);
    }
    return NULL;
}

struct sink *sink_start(const struct sink_setup *setup, GError **error)
{
    struct sink *sink = g_new0(struct sink, 1);

    sink->setup = *setup;
    sink->setup.file.note_progress = note_progress;
    sink->setup.file.data = setup->pool;
    atomic_init(&sink->next_fd, -1);
    if (!setup->store && !setup->deliver)
        sink->writer = file_writer_new(setup->fd, &sink->setup.file, &sink->status);
    const int cause = pthread_create(&sink->thread, NULL, run, sink);
    if (cause) {
        fail(error, EIO, "cannot start the output thread: %s", g_strerror(cause));
        close_file(sink);
        g_clear_pointer(&sink, g_free);
    }
    return sink;
}

void sink_free(struct sink *sink)
{
    chunk_pool_close(sink->setup.pool);
    if (atomic_load(&sink->chunks) != chunk_pool_status(sink->setup.pool).submitted)
        pthread_cancel(sink->thread);
    pthread_join(sink->thread, NULL);
    if (sink->in_hand)
        chunk_pool_release(sink->setup.pool, sink->in_hand);
    close_file(sink);
    if (sink_is_switching(sink))
        close(atomic_load(&sink->next_fd));
    g_free(sink);
}

bool sink_sync(struct sink *sink, uint64_t chunks)
{
    atomic_store(&sink->awaited_chunks, chunks);
    return atomic_load(&sink->chunks) >= chunks;
}

const struct file_status *sink_status(const struct sink *sink)
{
    return &sink->status;
}

uint64_t sink_written_events(const struct sink *sink)
{
    return atomic_load(&sink->written_events);
}

bool sink_wants_next_piece(const struct sink *sink)
{
    return atomic_load(&sink->wants_next_piece);
}

bool sink_is_switching(const struct sink *sink)
{
    return atomic_load(&sink->next_fd) >= 0;
}

void sink_switch(struct sink *sink, int fd)
{
    sink->chunks_before_switch = chunk_pool_status(sink->setup.pool).submitted;
    atomic_store(&sink->next_fd, fd);
}
