/* The bounded memory between writers and the output thread. A chunk holds whole packets of one
 * writer. All functions are safe on any thread. */
#ifndef PROBESD_OUTPUT_CHUNK_POOL_H
#define PROBESD_OUTPUT_CHUNK_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHUNK_CAPACITY ((size_t)256 * 1024)
#define NO_TIMEOUT UINT32_MAX

struct chunk {
    struct chunk *next;
    size_t size;
    uint64_t time; /* none of its events is later */
    uint64_t events;
    uint32_t buffer; /* which of the session's buffers it is for */
    uint32_t sequence_id;
    bool is_from_loop;
    bool ends_flush;

    uint8_t bytes[CHUNK_CAPACITY];
};

struct chunk_request {
    /* How long after the output thread last moved to give up waiting. */
    uint32_t timeout_ms;
    /* For the event loop, which must not wait: draws on a few chunks that are kept for it. */
    bool may_use_reserve;
    const atomic_bool *cancelled;
};

struct chunk_pool;

struct chunk_pool *chunk_pool_new(void);
/* Every chunk must have been submitted or released. */
void chunk_pool_free(struct chunk_pool *pool);
/* Raises the bound by one chunk. */
void chunk_pool_widen(struct chunk_pool *pool);

/* Returns an empty chunk, or NULL. */
struct chunk *chunk_pool_take(struct chunk_pool *pool, const struct chunk_request *request);
void chunk_pool_submit(struct chunk_pool *pool, struct chunk *chunk);
/* Makes waiting writers look at their `cancelled` flags. */
void chunk_pool_interrupt(struct chunk_pool *pool);

/* For the output thread: waits for the oldest submitted chunk. Returns NULL once the pool is
 * closed. */
struct chunk *chunk_pool_next(struct chunk_pool *pool);
/* For the output thread: some bytes have gone out, so it is worth waiting for. */
void chunk_pool_note_progress(struct chunk_pool *pool);
/* For the output thread: gives back a chunk that it is done with. */
void chunk_pool_release(struct chunk_pool *pool, struct chunk *chunk);
void chunk_pool_close(struct chunk_pool *pool);

struct chunk_pool_status {
    uint64_t submitted;
    uint64_t released;
    uint64_t waits;      /* how often a writer found no chunk */
    uint64_t stalled_ms; /* for how long the output thread has had work and not moved */
    bool is_exhausted;
};

struct chunk_pool_status chunk_pool_status(struct chunk_pool *pool);

#endif
