#include "reading/cursors.h"

#include "reading/track_point.h"

struct timed_packet {
    uint64_t time;
    struct wire bytes;
};

static bool enter_extent(struct stream_cursor *cursor, struct blocks *blocks, GError **error)
{
    g_clear_pointer(&cursor->block, g_bytes_unref);
    if (cursor->next_extent == cursor->stream->extents->len || *error)
        return false;
    const struct extent *extent =
        &g_array_index(cursor->stream->extents, struct extent, cursor->next_extent++);
    if (!(cursor->block = blocks_load(blocks, extent->block, error)))
        return false;
    cursor->frames = wire_of_bytes(cursor->block);
    cursor->frames.at += MIN(extent->offset, wire_size(cursor->frames));
    cursor->bundles_left = extent->count;
    return true;
}

/* Skips what the survey did not count for this stream. */
static bool is_own_bundle(const struct stream *stream, struct wire bytes, struct bundle *bundle)
{
    struct packet packet;

    if (!packet_parse(bytes, &packet) || !packet.bundle.at || packet.sequence != stream->sequence ||
        packet_is_compressed(&packet))
        return false;
    return (uint32_t)wire_find(packet.bundle, IN_BUNDLE_CPU).number == stream->cpu &&
           bundle_parse(packet.bundle, bundle);
}

static void add_bundle(struct stream_cursor *cursor, const struct survey *survey,
                       const uint8_t *frame, struct bundle *bundle)
{
    const struct stream *stream = cursor->stream;
    const uint32_t block =
        g_array_index(stream->extents, struct extent, cursor->next_extent - 1).block;
    const size_t offset = (size_t)(frame - wire_of_bytes(cursor->block).at);

    bundle->storage = cursor->block;
    bundle->symbols = symbol_history_at(stream->symbols, packet_position(block, offset));
    if (bundle->clock.id) {
        const uint64_t start = MIN(bundle_first_event_time(bundle), bundle_first_row_time(bundle));

        bundle->clock_shift = facts_clock_shift(&survey->facts, &bundle->clock, start);
    }
    cpu_timeline_add(cursor->timeline, bundle);
}

bool stream_cursor_feed(struct stream_cursor *cursor, const struct survey *survey,
                        struct blocks *blocks, GError **error)
{
    if (cursor->has_ended)
        return false;
    while (cursor->bundles_left || enter_extent(cursor, blocks, error)) {
        const uint8_t *frame = cursor->frames.at;
        struct bundle bundle;
        struct wire bytes;

        if (frame_take(&cursor->frames, &bytes) != FRAME_READ) {
            cursor->bundles_left = 0;
        } else if (is_own_bundle(cursor->stream, bytes, &bundle)) {
            cursor->bundles_left--;
            add_bundle(cursor, survey, frame, &bundle);
            return true;
        }
    }
    cpu_timeline_end(cursor->timeline);
    cursor->has_ended = true;
    return true;
}

void stream_cursor_clear(struct stream_cursor *cursor)
{
    g_clear_pointer(&cursor->timeline, cpu_timeline_free);
    g_clear_pointer(&cursor->block, g_bytes_unref);
}

static int compare_packets(const void *left, const void *right)
{
    const uint64_t first = ((const struct timed_packet *)left)->time;
    const uint64_t second = ((const struct timed_packet *)right)->time;

    return (first > second) - (first < second);
}

static bool load_points(struct track_cursor *cursor, struct blocks *blocks, GError **error)
{
    struct timed_packet point = {0};
    bool is_sorted = true;
    struct packet packet;

    if (*error || !(cursor->block = blocks_load(blocks, cursor->block_index, error)))
        return false;
    struct wire frames = wire_of_bytes(cursor->block);
    cursor->points = g_array_new(false, false, sizeof point);
    while (frame_take(&frames, &point.bytes) == FRAME_READ) {
        if (!packet_parse(point.bytes, &packet) || !packet_has_track_point(&packet) ||
            packet_is_compressed(&packet))
            continue;
        is_sorted &= packet.time >= point.time;
        point.time = packet.time;
        g_array_append_val(cursor->points, point);
    }
    if (!is_sorted)
        g_array_sort(cursor->points, compare_packets);
    return true;
}

uint64_t track_cursor_time(struct track_cursor *cursor, struct blocks *blocks, GError **error)
{
    if ((!cursor->block && !load_points(cursor, blocks, error)) ||
        cursor->position >= cursor->points->len)
        return NO_TIME;
    return g_array_index(cursor->points, struct timed_packet, cursor->position).time;
}

void track_cursor_take(struct track_cursor *cursor, struct packet *packet)
{
    packet_parse(g_array_index(cursor->points, struct timed_packet, cursor->position++).bytes,
                 packet);
}

void track_cursor_unload(struct track_cursor *cursor)
{
    g_clear_pointer(&cursor->points, g_array_unref);
    g_clear_pointer(&cursor->block, g_bytes_unref);
}
