#include "output/memory_store.h"

#include <pthread.h>

/* What the event loop writes is small, and gives the rest its names. It keeps up to this share of a
 * buffer to itself, so that a flood of events does not push it out. */
#define LOOP_SHARE 4

struct kept_chunk {
    GList link;
    GBytes *bytes;
    uint64_t number;
    uint64_t time;
};

struct lane {
    GQueue chunks; /* by time */
    size_t size;
};

struct buffer {
    size_t capacity;
    bool wraps;
    bool is_full;
    bool has_dropped_events;
    struct lane threads;
    struct lane loop;
};

struct memory_store {
    pthread_mutex_t lock;
    GPtrArray *buffers;
    uint64_t count;
    uint64_t dropped_until;
    struct refusals refusals;
};

/* With its bookkeeping, so that many tiny chunks are bounded too. */
static size_t cost_of(size_t size)
{
    return size + 4 * sizeof(struct kept_chunk);
}

static uint64_t drop_oldest(struct lane *lane)
{
    struct kept_chunk *chunk = g_queue_pop_head_link(&lane->chunks)->data;
    const uint64_t time = chunk->time;

    lane->size -= cost_of(g_bytes_get_size(chunk->bytes));
    g_bytes_unref(chunk->bytes);
    g_free(chunk);
    return time;
}

static void free_buffer(void *data)
{
    struct buffer *buffer = data;

    while (buffer->threads.chunks.length)
        drop_oldest(&buffer->threads);
    while (buffer->loop.chunks.length)
        drop_oldest(&buffer->loop);
    g_free(buffer);
}

struct memory_store *memory_store_new(void)
{
    struct memory_store *store = g_new0(struct memory_store, 1);

    pthread_mutex_init(&store->lock, NULL);
    store->buffers = g_ptr_array_new_with_free_func(free_buffer);
    return store;
}

void memory_store_free(struct memory_store *store)
{
    g_ptr_array_unref(store->buffers);
    pthread_mutex_destroy(&store->lock);
    g_free(store);
}

void memory_store_add_buffer(struct memory_store *store, size_t size, bool wraps)
{
    g_ptr_array_add(store->buffers, g_memdup2(&(struct buffer){.capacity = size, .wraps = wraps},
                                              sizeof(struct buffer)));
}

static bool make_room(struct memory_store *store, struct buffer *buffer, const struct chunk *chunk)
{
    const size_t cost = cost_of(chunk->size);

    if (!buffer->wraps) {
        buffer->is_full |= buffer->threads.size + buffer->loop.size + cost > buffer->capacity;
        /* The session's last words still get in. */
        if (!buffer->is_full ||
            (chunk->is_from_loop && buffer->loop.size + cost <= buffer->capacity / LOOP_SHARE))
            return true;
        store->refusals.since = store->refusals.since ? store->refusals.since : chunk->time;
        store->refusals.events += chunk->events;
        return false;
    }
    while (buffer->threads.size + buffer->loop.size + cost > buffer->capacity &&
           buffer->threads.size + buffer->loop.size) {
        const bool is_loops_turn =
            buffer->loop.size > buffer->capacity / LOOP_SHARE || !buffer->threads.size;
        const uint64_t time = drop_oldest(is_loops_turn ? &buffer->loop : &buffer->threads);

        buffer->has_dropped_events |= !is_loops_turn;
        store->dropped_until = MAX(store->dropped_until, time);
    }
    return true;
}

/* A busy CPU's backlog arrives after a quiet one's newest events, and must not push them out. */
static void insert_by_time(struct lane *lane, struct kept_chunk *chunk)
{
    GList *earlier = lane->chunks.tail;

    while (earlier && ((const struct kept_chunk *)earlier->data)->time > chunk->time)
        earlier = earlier->prev;
    g_queue_insert_after_link(&lane->chunks, earlier, &chunk->link);
}

void memory_store_add(void *data, const struct chunk *chunk)
{
    struct memory_store *store = data;
    struct buffer *buffer = store->buffers->pdata[chunk->buffer];
    struct lane *lane = chunk->is_from_loop ? &buffer->loop : &buffer->threads;

    pthread_mutex_lock(&store->lock);
    if (chunk->size && make_room(store, buffer, chunk)) {
        struct kept_chunk *kept = g_new(struct kept_chunk, 1);

        *kept = (struct kept_chunk){
            {.data = kept}, g_bytes_new(chunk->bytes, chunk->size), store->count++, chunk->time};
        insert_by_time(lane, kept);
        lane->size += cost_of(chunk->size);
    }
    pthread_mutex_unlock(&store->lock);
}

struct refusals memory_store_refusals(struct memory_store *store)
{
    pthread_mutex_lock(&store->lock);
    const struct refusals refusals = store->refusals;
    pthread_mutex_unlock(&store->lock);
    return refusals;
}

bool memory_store_is_too_small(struct memory_store *store)
{
    bool is_too_small = false;

    pthread_mutex_lock(&store->lock);
    for (guint i = 0; i < store->buffers->len; i++) {
        const struct buffer *buffer = store->buffers->pdata[i];

        is_too_small |= buffer->has_dropped_events && !buffer->threads.size;
    }
    pthread_mutex_unlock(&store->lock);
    return is_too_small;
}

static int compare_chunks(const void *left, const void *right)
{
    return (*(const struct kept_chunk *const *)left)->number <
                   (*(const struct kept_chunk *const *)right)->number
               ? -1
               : 1;
}

static void gather(const struct lane *lane, uint64_t since, GPtrArray *chunks,
                   uint64_t *whole_since)
{
    for (const GList *link = lane->chunks.head; link; link = link->next) {
        const struct kept_chunk *chunk = link->data;

        if (chunk->time >= since)
            g_ptr_array_add(chunks, link->data);
        else
            *whole_since = MAX(*whole_since, chunk->time);
    }
}

GPtrArray *memory_store_collect(struct memory_store *store, uint64_t since, uint64_t *whole_since)
{
    GPtrArray *chunks = g_ptr_array_new();

    pthread_mutex_lock(&store->lock);
    *whole_since = store->dropped_until;
    for (guint i = 0; i < store->buffers->len; i++) {
        const struct buffer *buffer = store->buffers->pdata[i];

        gather(&buffer->threads, since, chunks, whole_since);
        gather(&buffer->loop, 0, chunks, whole_since);
    }
    g_ptr_array_sort(chunks, compare_chunks);
    for (guint i = 0; i < chunks->len; i++)
        chunks->pdata[i] = g_bytes_ref(((const struct kept_chunk *)chunks->pdata[i])->bytes);
    pthread_mutex_unlock(&store->lock);
    g_ptr_array_set_free_func(chunks, (GDestroyNotify)g_bytes_unref);
    return chunks;
}
