#include "output/writer.h"

#include "lib/clock.h"
#include "output/interner.h"
#include "trace_fields.h"

enum {
    DEFAULT_TIMEOUT_MS = 2000,
    LARGEST_ENVELOPE = 32,
};

G_STATIC_ASSERT(PROBESD_MAX_PACKET_SIZE + LARGEST_ENVELOPE <= CHUNK_CAPACITY);

struct writer *writer_new(struct chunk_pool *pool, const struct probesd_host *host,
                          uint32_t sequence_id)
{
    struct writer *writer = g_new0(struct writer, 1);

    writer->public.host = host;
    writer->pool = pool;
    writer->request.timeout_ms = DEFAULT_TIMEOUT_MS;
    writer->request.cancelled = &writer->closed;
    writer->chunk_size = CHUNK_CAPACITY;
    writer->sequence_id = writer->envelope_value = sequence_id;
    writer->envelope_field = PACKET_SEQUENCE_ID;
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
    writer->request.timeout_ms = 0;
    writer->request.may_use_reserve = true;
}

void writer_mark_dependent(struct writer *writer)
{
    writer->envelope_field = PACKET_SEQUENCE_FLAGS;
    writer->envelope_value = SEQUENCE_NEEDS_STATE;
}

void writer_set_closed(struct writer *writer, bool closed)
{
    atomic_store(&writer->closed, closed);
    chunk_pool_interrupt(writer->pool);
}

void writer_set_timeout(struct probesd_writer *public, uint32_t milliseconds)
{
    writer_of(public)->request.timeout_ms = milliseconds;
}

static void note_gap(struct writer *writer)
{
    writer->has_gap = true;
    atomic_store(&writer->must_clear, true);
}

static void drop_open_packet(struct writer *writer)
{
    if (UNLIKELY(writer->packet)) {
        atomic_fetch_add(&writer->lost_packets[WRITER_SPOILT], 1);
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

static bool refuse(struct writer *writer, enum writer_loss cause)
{
    writer->refusal = &writer->lost_packets[cause];
    return false;
}

static bool find_room(struct writer *writer, size_t room)
{
    if (UNLIKELY(atomic_load_explicit(&writer->closed, memory_order_relaxed))) {
        atomic_fetch_add(&writer->lost_packets[WRITER_CLOSED], 1);
        return false;
    }
    if (UNLIKELY(room > PROBESD_MAX_PACKET_SIZE))
        return refuse(writer, WRITER_OVERSIZED);
    if (LIKELY(writer->chunk && writer->capacity - writer->chunk->size >= room + LARGEST_ENVELOPE))
        return true;
    writer_commit(&writer->public);
    writer->chunk = chunk_pool_take(writer->pool, &writer->request);
    if (!writer->chunk)
        return !atomic_load(&writer->closed) && refuse(writer, WRITER_NO_CHUNK);
    /* Twice, so that a packet fits beside the one that describes it. */
    writer->capacity = MIN(MAX(writer->chunk_size, 2 * (room + LARGEST_ENVELOPE)), CHUNK_CAPACITY);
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
    writer->refusal = NULL;
    if (UNLIKELY(!find_room(writer, room))) {
        note_gap(writer);
        return false;
    }
    uint8_t *at = writer->chunk->bytes + writer->chunk->size;
    writer->packet =
        probesd_encode_tag(at, TRACE_PACKET, PROBESD_WIRE_BYTES) + PROBESD_NESTED_LENGTH_SIZE;
    public->cursor = writer_put_envelope(writer, writer->packet);
    public->limit = writer->chunk->bytes + writer->capacity;
    if (UNLIKELY(atomic_load_explicit(&writer->must_clear, memory_order_relaxed)))
        begin_epoch(writer);
    return true;
}

bool writer_end_packet(struct probesd_writer *public)
{
    struct writer *writer = writer_of(public);
    const bool is_whole = writer->packet && public->cursor && public->cursor >= writer->packet &&
                          public->cursor <= writer->chunk->bytes + writer->capacity;

    if (LIKELY(is_whole)) {
        probesd_end_nested(public, writer->packet);
        writer->chunk->size = (size_t)(public->cursor - writer->chunk->bytes);
        writer->packets++;
        writer->has_written = true;
        writer->has_gap = false;
        writer->packet = NULL;
    } else if (writer->refusal) {
        atomic_fetch_add(writer->refusal, 1);
    }
    drop_open_packet(writer);
    return is_whole;
}
