#include "output/chunk_pool.h"

#include "lib/clock.h"

#include <glib.h>
#include <pthread.h>

enum {
    SPARE_CHUNKS = 2,
    RESERVE_CHUNKS = 16,
};

struct chunk_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_free;
    pthread_cond_t has_submitted;
    struct chunk *free; /* a stack, so that the chunk most likely in cache is used next */
    struct chunk *oldest;
    struct chunk *newest;
    size_t in_use;
    size_t bound;
    uint64_t submitted;
    uint64_t released;
    uint64_t waits;
    uint64_t last_progress;
    bool closed;
};

struct chunk_pool *chunk_pool_new(void)
{
    struct chunk_pool *pool = g_new0(struct chunk_pool, 1);

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_free, NULL);
    pthread_cond_init(&pool->has_submitted, NULL);
    pool->bound = SPARE_CHUNKS;
    return pool;
}

static void free_chunks(struct chunk *chunk)
{
    while (chunk) {
        struct chunk *next = chunk->next;

        g_free(chunk);
        chunk = next;
    }
}

void chunk_pool_free(struct chunk_pool *pool)
{
    free_chunks(pool->free);
    free_chunks(pool->oldest);
    pthread_cond_destroy(&pool->has_submitted);
    pthread_cond_destroy(&pool->has_free);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool);
}

void chunk_pool_widen(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->bound++;
    pthread_mutex_unlock(&pool->lock);
}

static bool wait_for_room(struct chunk_pool *pool, const struct chunk_request *request)
{
    while (pool->in_use >= pool->bound + (request->may_use_reserve ? RESERVE_CHUNKS : 0)) {
        const uint64_t deadline = pool->last_progress + request->timeout_ms * NS_PER_MS;
        const struct timespec until = {.tv_sec = (time_t)(deadline / NS_PER_SECOND),
                                       .tv_nsec = (long)(deadline % NS_PER_SECOND)};

        pool->waits++;
        if (pool->closed || atomic_load(request->cancelled) ||
            clock_ns(CLOCK_MONOTONIC) >= deadline)
            return false;
        pthread_cond_clockwait(&pool->has_free, &pool->lock, CLOCK_MONOTONIC, &until);
    }
    return true;
}

struct chunk *chunk_pool_take(struct chunk_pool *pool, const struct chunk_request *request)
{
    struct chunk *chunk = NULL;

    pthread_mutex_lock(&pool->lock);
    if (wait_for_room(pool, request)) {
        chunk = pool->free;
        if (chunk)
            pool->free = chunk->next;
        else
            chunk = g_new(struct chunk, 1);
        chunk->next = NULL;
        chunk->size = 0;
        chunk->ends_flush = false;
        pool->in_use++;
    }
    pthread_mutex_unlock(&pool->lock);
    return chunk;
}

void chunk_pool_submit(struct chunk_pool *pool, struct chunk *chunk)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->submitted++ == pool->released)
        pool->last_progress = clock_ns(CLOCK_MONOTONIC);
    *(pool->oldest ? &pool->newest->next : &pool->oldest) = chunk;
    pool->newest = chunk;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_submitted);
}

void chunk_pool_interrupt(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->has_free);
    pthread_mutex_unlock(&pool->lock);
}

struct chunk *chunk_pool_next(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (!pool->oldest && !pool->closed)
        pthread_cond_wait(&pool->has_submitted, &pool->lock);
    struct chunk *chunk = pool->closed ? NULL : pool->oldest;
    if (chunk)
        pool->oldest = chunk->next;
    pthread_mutex_unlock(&pool->lock);
    return chunk;
}

void chunk_pool_note_progress(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->last_progress = clock_ns(CLOCK_MONOTONIC);
    pthread_mutex_unlock(&pool->lock);
}

void chunk_pool_release(struct chunk_pool *pool, struct chunk *chunk)
{
    pthread_mutex_lock(&pool->lock);
    chunk->next = pool->free;
    pool->free = chunk;
    pool->in_use--;
    pool->released++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_free);
}

void chunk_pool_close(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    pthread_cond_broadcast(&pool->has_free);
    pthread_cond_broadcast(&pool->has_submitted);
    pthread_mutex_unlock(&pool->lock);
}

struct chunk_pool_status chunk_pool_status(struct chunk_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    const bool is_busy = pool->submitted != pool->released;
    const struct chunk_pool_status status = {
        .submitted = pool->submitted,
        .released = pool->released,
        .waits = pool->waits,
        .stalled_ms = is_busy ? (clock_ns(CLOCK_MONOTONIC) - pool->last_progress) / NS_PER_MS : 0,
        .is_exhausted = pool->in_use >= pool->bound,
    };
    pthread_mutex_unlock(&pool->lock);
    return status;
}
