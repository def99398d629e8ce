/* A thread that writes a pool's chunks to a file or a pipe, in the order of their submission. */
#ifndef PROBESD_OUTPUT_STREAM_SINK_H
#define PROBESD_OUTPUT_STREAM_SINK_H

#include "output/chunk_pool.h"

#include <glib.h>
#include <probesd/metatrace.h>

struct stream_sink;

/* Called on the sink's thread when it fails, and when a sync is complete. */
typedef void stream_sink_fn(void *data);

/* `fd` stays the caller's. */
struct stream_sink *stream_sink_start(struct chunk_pool *pool, int fd,
                                      const struct probesd_host *host, stream_sink_fn *notify,
                                      void *data, GError **error);
/* Closes the pool and gives up on what is not yet written. */
void stream_sink_free(struct stream_sink *sink);

/* Whether the first `chunks` chunks are out. If not, a notification follows when they are. The last
 * of them must be under half full, because the end of a fuller one waits for the next. */
bool stream_sink_sync(struct stream_sink *sink, uint64_t chunks);
/* The errno of the write that failed, or 0. After one, chunks are thrown away. */
int stream_sink_error(const struct stream_sink *sink);
uint64_t stream_sink_bytes(const struct stream_sink *sink);

#endif
