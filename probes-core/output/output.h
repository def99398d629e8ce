/* A thread that takes a pool's chunks, in the order of their submission, to a file, to memory or to
 * a courier. */
#ifndef PROBESD_OUTPUT_OUTPUT_H
#define PROBESD_OUTPUT_OUTPUT_H

#include "output/file_writer.h"
#include "output/memory_store.h"

#include <probesd/metatrace.h>

/* It may wait, until whoever frees the sink has told it not to. */
typedef void chunk_delivery_fn(void *courier, const struct chunk *chunk);

struct sink_setup {
    struct chunk_pool *pool;
    const struct probesd_host *host; /* for its metatrace */

    /* Either a courier, a store or a file. */
    chunk_delivery_fn *deliver;
    void *courier;
    struct memory_store *store;
    int fd;
    bool owns_fd;
    struct file_settings file;
    uint64_t piece_size; /* at which the file wants a successor, or 0 */
    /* Called on the sink's thread when a sync is complete, and when what it reports has changed. */
    void (*notify)(void *data);
    void *data;
};

struct sink;

struct sink *sink_start(const struct sink_setup *setup, GError **error);
/* Closes the pool and gives up on what is not yet written. */
void sink_free(struct sink *sink);

/* Whether the first `chunks` chunks are out. If not, a notification follows when they are. The last
 * of them must be under half full, because the end of a fuller one waits for the next. */
bool sink_sync(struct sink *sink, uint64_t chunks);
const struct file_status *sink_status(const struct sink *sink);
/* Those of the chunks that a courier has taken, or a file without an error. */
uint64_t sink_written_events(const struct sink *sink);

bool sink_wants_next_piece(const struct sink *sink);
/* Whether the last switch has yet to happen. */
bool sink_is_switching(const struct sink *sink);
/* Chunks that are submitted from now on go to `fd`, which the sink then owns. */
void sink_switch(struct sink *sink, int fd);

#endif
