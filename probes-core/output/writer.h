/* The host's side of a probesd_writer: chunks, and the envelope around each packet. */
#ifndef PROBESD_OUTPUT_WRITER_H
#define PROBESD_OUTPUT_WRITER_H

#include "output/chunk_pool.h"

#include <glib.h>
#include <probesd/writer.h>

struct writer {
    struct probesd_writer public;
    struct chunk_pool *pool;
    struct chunk_request request;
    struct chunk *chunk;
    uint8_t *packet; /* just after the open packet's length, or NULL */
    uint32_t sequence_id;
    uint32_t buffer;
    bool isolates_chunks; /* each may end up in a file without those before it */
    bool has_written;
    bool has_gap;
    bool was_refused;     /* the last begin_packet found no chunk */
    GArray *track_epochs; /* by track index: the epoch in which it was last described */

    /* Shared with the event loop. */
    atomic_bool must_clear;
    atomic_bool closed;
    atomic_uint_least64_t lost_packets;   /* for want of a chunk */
    atomic_uint_least64_t spoilt_packets; /* left open, or larger than their room */
    atomic_uint_least64_t late_packets;   /* begun while closed */
};

static inline struct writer *writer_of(struct probesd_writer *public)
{
    return (struct writer *)public;
}

struct writer *writer_new(struct chunk_pool *pool, const struct probesd_host *host,
                          uint32_t sequence_id);
/* Commits first. */
void writer_free(struct writer *writer);
/* Makes a writer fit for the event loop: it never waits. */
void writer_make_urgent(struct writer *writer);
/* From any thread. A closed writer refuses packets, and stops waiting for room. */
void writer_set_closed(struct writer *writer, bool closed);

/* The host table's functions; see probesd/host.h. */
void writer_set_patience(struct probesd_writer *public, uint32_t milliseconds);
bool writer_begin_packet(struct probesd_writer *public, size_t room);
bool writer_end_packet(struct probesd_writer *public);
void writer_commit(struct probesd_writer *public);

#endif
