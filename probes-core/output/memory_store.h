/* A session's "buffers": chunks kept in memory, of which each stands alone. Safe on any thread. */
#ifndef PROBESD_OUTPUT_MEMORY_STORE_H
#define PROBESD_OUTPUT_MEMORY_STORE_H

#include "output/chunk_pool.h"

#include <glib.h>

struct memory_store;

struct memory_store *memory_store_new(void);
void memory_store_free(struct memory_store *store);
/* Buffers are numbered from 0. A full one drops its oldest chunks if it `wraps`, and else new ones.
 */
void memory_store_add_buffer(struct memory_store *store, size_t size, bool wraps);

/* The output thread's `deliver`; `data` is the store. */
void memory_store_add(void *data, const struct chunk *chunk);

struct refusals {
    uint64_t since; /* 0 if there are none */
    uint64_t events;
};

/* What the full buffers that do not wrap have turned away. */
struct refusals memory_store_refusals(struct memory_store *store);
/* Whether a buffer has dropped all that threads wrote to it. */
bool memory_store_is_too_small(struct memory_store *store);

/* Returns what it holds as GBytes, in order, leaving out the threads' chunks from before `since`.
 * Sets `whole_since` to the time from which nothing is missing, which is 0 if nothing at all is. */
GPtrArray *memory_store_collect(struct memory_store *store, uint64_t since, uint64_t *whole_since);

#endif
