/* The output thread. It takes a pool's chunks, in the order of their submission, to a file, to
 * memory or to Perfetto's service. */
#ifndef PROBESD_OUTPUT_OUTPUT_H
#define PROBESD_OUTPUT_OUTPUT_H

#include "output/chunk_pool.h"
#include "output/file_writer.h"

#include <glib.h>
#include <probesd/metatrace.h>

/* It may wait, in a file_writer or until whoever frees the output has told it not to. */
typedef void chunk_delivery_fn(void *destination, const struct chunk *chunk);

struct output_setup {
    struct chunk_pool *pool;
    const struct probesd_host *host; /* for its metatrace */
    chunk_delivery_fn *deliver;
    void *destination;
    const struct file_status *status; /* of the destination */
    /* Called on the output thread when a sync is complete, and when the file fails or is full. */
    void (*notify)(void *data);
    void *data;
};

struct output;

struct output *output_start(const struct output_setup *setup, GError **error);
/* Closes the pool and gives up on what is not yet written. */
void output_free(struct output *output);

/* Whether the first `chunks` chunks are out. If not, a notification follows when they are. The last
 * of them must be under half full, because the end of a fuller one waits for the next. */
bool output_sync(struct output *output, uint64_t chunks);
/* Those of the chunks that were delivered without an error. */
uint64_t output_written_events(const struct output *output);

#endif
