#include "output/writer.h"

#include "lib/clock.h"
#include "lib/frame.h"
#include "output/interner.h"
#include "trace_fields.h"

enum {
    DEFAULT_PATIENCE_MS = 2000,
    LARGEST_ENVELOPE = 32,
};

G_STATIC_ASSERT(PROBESD_MAX_PACKET_SIZE + LARGEST_ENVELOPE <= CHUNK_CAPACITY);

struct writer *writer_new(struct chunk_pool *pool, const struct probesd_host *host,
                          uint32_t sequence_id)
{
    struct writer *writer = g_new0(struct writer, 1);

    writer->public.host = host;
    writer->pool = pool;
    writer->request.patience_ms = DEFAULT_PATIENCE_MS;
    writer->request.cancelled = &writer->closed;
    writer->sequence_id = sequence_id;
    writer->track_epochs = g_array_new(false, true, sizeof(uint32_t));
    atomic_init(&writer->must_clear, true);
    chunk_pool_widen(pool);
    return writer;
}

void writer_free(struct writer *writer)
{
    writer_commit(&writer->public);
    interner_free(writer->interner);
    g_array_unref(writer->track_epochs);
    g_free(writer);
}

void writer_make_urgent(struct writer *writer)
{
    writer->request.patience_ms = 0;
    writer->request.may_use_reserve = true;
}

void writer_set_closed(struct writer *writer, bool closed)
{
    atomic_store(&writer->closed, closed);
    chunk_pool_interrupt(writer->pool);
}

void writer_set_patience(struct probesd_writer *public, uint32_t milliseconds)
{
    writer_of(public)->request.patience_ms = milliseconds;
}

static void note_gap(struct writer *writer)
{
    writer->has_gap = true;
    atomic_store(&writer->must_clear, true);
}

static void drop_open_packet(struct writer *writer)
{
    if (UNLIKELY(writer->packet)) {
        atomic_fetch_add(&writer->spoilt_packets, 1);
        note_gap(writer);
    }
    writer->packet = writer->public.cursor = NULL;
}

void writer_commit(struct probesd_writer *public)
{
    struct writer *writer = writer_of(public);

    drop_open_packet(writer);
    if (!writer->chunk)
        return;
    const uint64_t events = writer->counts_events ? writer->counted_events : writer->packets;
    const uint64_t before = atomic_exchange(&writer->committed_events, events);

    writer->chunk->time = writer->counted_until ? writer->counted_until : trace_time();
    writer->chunk->events = events - MIN(events, before);
    chunk_pool_submit(writer->pool, g_steal_pointer(&writer->chunk));
}

void writer_count_events(struct probesd_writer *public, uint64_t count, uint64_t until)
{
    struct writer *writer = writer_of(public);

    writer->counted_events += count;
    writer->counted_until = until;
    writer->counts_events = true;
}

static bool find_room(struct writer *writer, size_t room)
{
    if (UNLIKELY(atomic_load_explicit(&writer->closed, memory_order_relaxed))) {
        atomic_fetch_add(&writer->late_packets, 1);
        return false;
    }
    if (UNLIKELY(room > PROBESD_MAX_PACKET_SIZE))
        return false;
    if (LIKELY(writer->chunk && CHUNK_CAPACITY - writer->chunk->size >= room + LARGEST_ENVELOPE))
        return true;
    writer_commit(&writer->public);
    writer->chunk = chunk_pool_take(writer->pool, &writer->request);
    if (!writer->chunk)
        return false;
    writer->chunk->buffer = writer->buffer;
    writer->chunk->sequence_id = writer->sequence_id;
    writer->chunk->is_from_loop = writer->request.may_use_reserve;
    if (writer->isolates_chunks)
        atomic_store(&writer->must_clear, true);
    return true;
}

static void begin_epoch(struct writer *writer)
{
    atomic_store(&writer->must_clear, false);
    writer->public.epoch++;
    probesd_put_uint(&writer->public, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    if (writer->has_gap)
        probesd_put_uint(&writer->public, PACKET_PREVIOUS_PACKET_DROPPED, true);
    else if (!writer->has_written)
        probesd_put_uint(&writer->public, PACKET_FIRST_PACKET_ON_SEQUENCE, true);
}

bool writer_begin_packet(struct probesd_writer *public, size_t room)
{
    struct writer *writer = writer_of(public);

    drop_open_packet(writer);
    writer->was_refused = false;
    if (UNLIKELY(!find_room(writer, room))) {
        writer->was_refused = !atomic_load(&writer->closed);
        note_gap(writer);
        return false;
    }
    uint8_t *at = writer->chunk->bytes + writer->chunk->size;
    writer->packet =
        probesd_encode_tag(at, TRACE_PACKET, PROBESD_WIRE_BYTES) + PROBESD_NESTED_LENGTH_SIZE;
    at = probesd_encode_tag(writer->packet, PACKET_SEQUENCE_ID, PROBESD_WIRE_VARINT);
    public->cursor = probesd_encode_varint(at, writer->sequence_id);
    public->limit = writer->chunk->bytes + CHUNK_CAPACITY;
    if (UNLIKELY(atomic_load_explicit(&writer->must_clear, memory_order_relaxed)))
        begin_epoch(writer);
    return true;
}

bool writer_end_packet(struct probesd_writer *public)
{
    struct writer *writer = writer_of(public);
    const bool is_whole = writer->packet && public->cursor && public->cursor >= writer->packet &&
                          public->cursor <= writer->chunk->bytes + CHUNK_CAPACITY;

    if (LIKELY(is_whole)) {
        probesd_end_nested(public, writer->packet);
        writer->chunk->size = (size_t)(public->cursor - writer->chunk->bytes);
        writer->packets++;
        writer->has_written = true;
        writer->has_gap = false;
        writer->packet = NULL;
    } else if (writer->was_refused) {
        atomic_fetch_add(&writer->lost_packets, 1);
    }
    drop_open_packet(writer);
    return is_whole;
}

struct chunk_walk chunk_walk_begin(const struct chunk *chunk)
{
    uint8_t bytes[LARGEST_ENVELOPE];
    uint8_t *const id = probesd_encode_tag(bytes, PACKET_SEQUENCE_ID, PROBESD_WIRE_VARINT);

    return (struct chunk_walk){.chunk = chunk,
                               .envelope_size =
                                   (size_t)(probesd_encode_varint(id, chunk->sequence_id) - bytes)};
}

bool chunk_next_payload(struct chunk_walk *walk, const uint8_t **payload, size_t *size)
{
    const void *packet;

    if (next_frame(walk->chunk->bytes, walk->chunk->size, &walk->offset, &packet, size) <= 0)
        return false;
    const size_t envelope = MIN(*size, walk->envelope_size);
    *payload = (const uint8_t *)packet + envelope;
    *size -= envelope;
    return true;
}
