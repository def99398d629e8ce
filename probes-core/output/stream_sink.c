#include "output/stream_sink.h"

#include "base/error.h"
#include "output/write_behind.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    /* A blocking write says nothing until it ends, so a slow pipe is fed in pieces. */
    PIPE_PIECE = 64 * 1024,
    HIGHEST_PRIORITY = -20,
    /* The page cache is far cheaper to fill in whole, aligned runs of pages. */
    ALIGNMENT = 64 * 1024,
};

struct stream_sink {
    struct chunk_pool *pool;
    int fd;
    const struct probesd_host *host; /* for its metatrace */
    struct write_behind *behind;     /* NULL unless the output is a new file */
    pthread_t thread;
    stream_sink_fn *notify;
    void *data;
    atomic_uint_least64_t bytes;
    atomic_uint_least64_t chunks;
    atomic_uint_least64_t awaited_chunks;
    atomic_int error;
    struct chunk *in_hand;
    size_t tail_size;
    uint8_t tail[ALIGNMENT]; /* the end of a full chunk, to go out with the next */
};

/* The only place where the thread can be cancelled, which is how a stalled output is left. */
static ssize_t write_cancellably(int fd, const struct iovec parts[2])
{
    ssize_t written;

    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    while ((written = writev(fd, parts, 2)) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return written;
}

static void write_after_tail(struct stream_sink *sink, const uint8_t *bytes, size_t size)
{
    const size_t tail_size = sink->tail_size;

    for (size_t done = 0; done < tail_size + size && !atomic_load(&sink->error);) {
        const size_t of_tail = MIN(done, tail_size);
        const size_t of_bytes = done - of_tail;
        const struct iovec parts[] = {
            {sink->tail + of_tail, tail_size - of_tail},
            {(void *)(bytes + of_bytes), MIN(size - of_bytes, sink->behind ? size : PIPE_PIECE)}};
        const ssize_t written = write_cancellably(sink->fd, parts);

        if (written < 0) {
            atomic_store(&sink->error, errno);
            sink->notify(sink->data);
            return;
        }
        done += (size_t)written;
        atomic_fetch_add(&sink->bytes, (uint64_t)written);
        chunk_pool_note_progress(sink->pool);
    }
}

static void write_chunk(struct stream_sink *sink, const struct chunk *chunk)
{
    const uint64_t end = atomic_load(&sink->bytes) + sink->tail_size + chunk->size;
    const size_t kept = sink->behind && chunk->size > CHUNK_CAPACITY / 2 ? end % ALIGNMENT : 0;

    write_after_tail(sink, chunk->bytes, chunk->size - kept);
    memcpy(sink->tail, chunk->bytes + chunk->size - kept, kept);
    sink->tail_size = kept;
    if (sink->behind)
        write_behind_advance(sink->behind, atomic_load(&sink->bytes));
}

static void *run(void *data)
{
    struct stream_sink *sink = data;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_setname_np(pthread_self(), "probesd-output");
    /* To keep up on a busy machine. Users without the privilege do without. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), HIGHEST_PRIORITY);
    while ((sink->in_hand = chunk_pool_next(sink->pool))) {
        const uint64_t began = probesd_meta_begin(sink->host, PROBESD_META_HOST);

        write_chunk(sink, sink->in_hand);
        probesd_meta_end(sink->host, began, "write");
        probesd_meta_counter(sink->host, PROBESD_META_HOST, "written bytes",
                             (int64_t)sink->in_hand->size);
        chunk_pool_release(sink->pool, g_steal_pointer(&sink->in_hand));
        if (atomic_fetch_add(&sink->chunks, 1) + 1 == atomic_load(&sink->awaited_chunks))
            sink->notify(sink->data);
    }
    return NULL;
}

struct stream_sink *stream_sink_start(struct chunk_pool *pool, int fd,
                                      const struct probesd_host *host, stream_sink_fn *notify,
                                      void *data, GError **error)
{
    struct stream_sink *sink = g_new0(struct stream_sink, 1);
    struct stat status;

    sink->pool = pool;
    sink->fd = fd;
    sink->host = host;
    /* A file that already holds something may have other writers. */
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        sink->behind = write_behind_new(fd);
    sink->notify = notify;
    sink->data = data;
    const int cause = pthread_create(&sink->thread, NULL, run, sink);
    if (cause) {
        fail(error, STATUS_FAILED, "cannot start the output thread: %s", g_strerror(cause));
        g_clear_pointer(&sink->behind, write_behind_free);
        g_clear_pointer(&sink, g_free);
    }
    return sink;
}

void stream_sink_free(struct stream_sink *sink)
{
    chunk_pool_close(sink->pool);
    if (atomic_load(&sink->chunks) != chunk_pool_status(sink->pool).submitted)
        pthread_cancel(sink->thread);
    pthread_join(sink->thread, NULL);
    if (sink->in_hand)
        chunk_pool_release(sink->pool, sink->in_hand);
    g_clear_pointer(&sink->behind, write_behind_free);
    g_free(sink);
}

bool stream_sink_sync(struct stream_sink *sink, uint64_t chunks)
{
    atomic_store(&sink->awaited_chunks, chunks);
    return atomic_load(&sink->chunks) >= chunks;
}

int stream_sink_error(const struct stream_sink *sink)
{
    return atomic_load(&sink->error);
}

uint64_t stream_sink_bytes(const struct stream_sink *sink)
{
    return atomic_load(&sink->bytes);
}
