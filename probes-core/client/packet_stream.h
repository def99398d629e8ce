/* A trace that comes through a pipe, cut into packets. Nothing here waits. */
#ifndef PROBESD_CLIENT_PACKET_STREAM_H
#define PROBESD_CLIENT_PACKET_STREAM_H

#include <stdbool.h>
#include <stddef.h>

struct packet_stream;

/* Keeps the pipe in the epoll set `poller` while it is open, and gives the caller its other end.
 * Returns NULL and sets errno on failure. */
struct packet_stream *packet_stream_new(int poller, int *write_end);
void packet_stream_free(struct packet_stream *stream);

/* Moves data from the pipe to memory, and returns whether there was any. */
bool packet_stream_fill(struct packet_stream *stream);
/* As next_frame, for all that has come so far. */
int packet_stream_next(struct packet_stream *stream, const void **packet, size_t *size);

#endif
