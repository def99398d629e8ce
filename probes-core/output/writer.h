/* The host's side of a probesd_writer: chunks, and the envelope around each packet. */
#ifndef PROBESD_OUTPUT_WRITER_H
#define PROBESD_OUTPUT_WRITER_H

#include "output/chunk_pool.h"

#include "lib/hints.h"
#include "trace_fields.h"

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
    bool was_refused;        /* the last begin_packet found no chunk */
    uint64_t packets;        /* but for tracks' descriptors */
    uint64_t counted_events; /* by the plugin, and then in place of packets */
    uint64_t counted_until;
    bool counts_events;
    GArray *track_epochs;      /* by track index: the epoch in which it was last described */
    struct interner *interner; /* made on first use */

    /* Shared with the event loop. */
    atomic_bool must_clear;
    atomic_bool closed;
    atomic_uint_least64_t lost_packets;   /* for want of a chunk */
    atomic_uint_least64_t spoilt_packets; /* left open, or larger than their room */
    atomic_uint_least64_t late_packets;   /* begun while closed */
    atomic_uint_least64_t committed_events;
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

enum {
    SHORT_PACKET_ROOM = 128
};

/* For a packet of under 128 bytes when nothing unusual is due, in which case all but its framing
 * can be skipped. Returns where its payload goes, or NULL if it needs writer_begin_packet. */
static inline uint8_t *writer_begin_short(const struct writer *writer)
{
    struct chunk *chunk = writer->chunk;

    if (UNLIKELY(!chunk || writer->packet ||
                 CHUNK_CAPACITY - chunk->size < (size_t)2 * SHORT_PACKET_ROOM ||
                 atomic_load_explicit(&writer->must_clear, memory_order_relaxed) ||
                 atomic_load_explicit(&writer->closed, memory_order_relaxed)))
        return NULL;
    uint8_t *const packet =
        probesd_encode_tag(chunk->bytes + chunk->size, TRACE_PACKET, PROBESD_WIRE_BYTES) + 1;
    __builtin_prefetch(packet + 512, 1);
    return probesd_encode_varint(
        probesd_encode_tag(packet, PACKET_SEQUENCE_ID, PROBESD_WIRE_VARINT), writer->sequence_id);
}

static inline void writer_end_short(struct writer *writer, const uint8_t *end)
{
    struct chunk *chunk = writer->chunk;
    uint8_t *const length = chunk->bytes + chunk->size + 1;

    chunk->size = (size_t)(end - chunk->bytes);
    *length = (uint8_t)(end - length - 1);
    writer->packets++;
}

struct chunk_walk {
    const struct chunk *chunk;
    size_t offset;
    size_t envelope_size;
};

struct chunk_walk chunk_walk_begin(const struct chunk *chunk);

/* Finds the next packet of a chunk, without its framing and its sequence id. */
bool chunk_next_payload(struct chunk_walk *walk, const uint8_t **payload, size_t *size);

/* The host table's functions; see probesd/host.h. */
void writer_set_patience(struct probesd_writer *public, uint32_t milliseconds);
bool writer_begin_packet(struct probesd_writer *public, size_t room);
bool writer_end_packet(struct probesd_writer *public);
void writer_commit(struct probesd_writer *public);
void writer_count_events(struct probesd_writer *public, uint64_t count, uint64_t until);

#endif
