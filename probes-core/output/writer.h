/* The host's side of a probesd_writer: chunks, and the envelope around each packet. */
#ifndef PROBESD_OUTPUT_WRITER_H
#define PROBESD_OUTPUT_WRITER_H

#include "output/chunk_pool.h"

#include "lib/hints.h"
#include "trace_fields.h"

#include <glib.h>
#include <probesd/writer.h>

enum writer_loss {
    WRITER_NO_CHUNK,
    WRITER_OVERSIZED,
    WRITER_SPOILT, /* left open, or larger than its room */
    WRITER_CLOSED,
    WRITER_LOSS_COUNT,
};

struct writer {
    struct probesd_writer public;
    struct chunk_pool *pool;
    struct chunk_request request;
    struct chunk *chunk;
    uint8_t *packet;   /* just after the open packet's length, or NULL */
    size_t chunk_size; /* how far to fill chunks, unless a packet needs more */
    size_t capacity;   /* the same for the chunk in hand */
    uint32_t sequence_id;
    uint32_t envelope_field; /* with which each packet begins */
    uint32_t envelope_value;
    uint32_t buffer;
    bool isolates_chunks; /* each may end up in a file without those before it */
    bool has_written;
    bool has_gap;
    atomic_uint_least64_t *refusal; /* the count for the last begin_packet, if it failed */
    uint64_t packets;               /* but for tracks' descriptors */
    uint64_t counted_events;        /* by the plugin, and then in place of packets */
    uint64_t counted_until;
    bool counts_events;
    GArray *track_epochs;      /* by track index: the epoch in which it was last described */
    struct interner *interner; /* made on first use */

    /* Shared with the event loop. */
    atomic_bool must_clear;
    atomic_bool closed;
    atomic_uint_least64_t lost_packets[WRITER_LOSS_COUNT];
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
/* For Perfetto's service, which sets the sequence id itself. Its rings overwrite parts of chunks,
 * so each packet says instead that it needs those before it. */
void writer_mark_dependent(struct writer *writer);
/* From any thread. A closed writer refuses packets, and stops waiting for room. */
void writer_set_closed(struct writer *writer, bool closed);

static inline uint8_t *writer_put_envelope(const struct writer *writer, uint8_t *at)
{
    *at = (uint8_t)(writer->envelope_field << 3 | PROBESD_WIRE_VARINT);
    return probesd_encode_varint(at + 1, writer->envelope_value);
}

enum {
    SHORT_PACKET_ROOM = 128
};

/* For a packet of under 128 bytes when nothing unusual is due, in which case all but its framing
 * can be skipped. Returns where its payload goes, or NULL if it needs writer_begin_packet. */
static inline uint8_t *writer_begin_short(const struct writer *writer)
{
    struct chunk *chunk = writer->chunk;

    if (UNLIKELY(!chunk || writer->packet ||
                 writer->capacity - chunk->size < (size_t)2 * SHORT_PACKET_ROOM ||
                 atomic_load_explicit(&writer->must_clear, memory_order_relaxed) ||
                 atomic_load_explicit(&writer->closed, memory_order_relaxed)))
        return NULL;
    uint8_t *const packet =
        probesd_encode_tag(chunk->bytes + chunk->size, TRACE_PACKET, PROBESD_WIRE_BYTES) + 1;
    prefetch_to_write(packet + 512);
    return writer_put_envelope(writer, packet);
}

static inline void writer_end_short(struct writer *writer, const uint8_t *end)
{
    struct chunk *chunk = writer->chunk;
    uint8_t *const length = chunk->bytes + chunk->size + 1;

    chunk->size = (size_t)(end - chunk->bytes);
    *length = (uint8_t)(end - length - 1);
    writer->packets++;
}

/* The host table's functions; see probesd/host.h. */
void writer_set_timeout(struct probesd_writer *public, uint32_t milliseconds);
bool writer_begin_packet(struct probesd_writer *public, size_t room);
bool writer_end_packet(struct probesd_writer *public);
void writer_commit(struct probesd_writer *public);
void writer_count_events(struct probesd_writer *public, uint64_t count, uint64_t until);

#endif
