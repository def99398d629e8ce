#include "reader/cursors.h"

#include "reader/track_point.h"

struct timed_packet {
    uint64_t time;
    struct wire bytes;
};

struct bundle_place {
    uint32_t sequence;
    uint32_t cpu;
    uint32_t offset;
};

static int compare_places(const void *left, const void *right)
{
    const struct bundle_place *first = left;
    const struct bundle_place *second = right;

    if (first->sequence != second->sequence)
        return first->sequence < second->sequence ? -1 : 1;
    if (first->cpu != second->cpu)
        return first->cpu < second->cpu ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

/* Made once for all the streams of a block, so that none has to walk over the others' packets. */
static GArray *list_bundles(struct wire frames)
{
    GArray *places = g_array_new(false, false, sizeof(struct bundle_place));
    const uint8_t *const start = frames.at;
    struct packet packet;
    struct wire bytes;

    for (const uint8_t *frame = start; frame_take(&frames, &bytes) == FRAME_READ;
         frame = frames.at) {
        if (!packet_parse(bytes, &packet) || !packet.bundle.at || packet_is_compressed(&packet))
            continue;
        const struct bundle_place place = {packet.sequence, bundle_cpu(packet.bundle),
                                           (uint32_t)(frame - start)};
        g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    return places;
}

static bool enter_extent(struct stream_cursor *cursor, struct blocks *blocks, GError **error)
{
    const struct stream *stream = cursor->stream;

    g_clear_pointer(&cursor->block, g_bytes_unref);
    if (cursor->next_extent == stream->extents->len || *error)
        return false;
    const struct extent *extent =
        &g_array_index(stream->extents, struct extent, cursor->next_extent++);
    if (!(cursor->block = blocks_load(blocks, extent->block, error)))
        return false;
    GArray **places = blocks_contents(blocks, extent->block);
    if (!*places)
        *places = list_bundles(wire_of_bytes(cursor->block));
    cursor->places = *places;
    cursor->bundles_left = extent->count;
    if (!g_array_binary_search(
            *places, &(struct bundle_place){stream->sequence, stream->cpu, extent->offset},
            compare_places, &cursor->next_place))
        cursor->next_place = (*places)->len;
    return true;
}

/* Fails on one that the survey found broken, and did not count. */
static bool add_bundle(struct stream_cursor *cursor, const struct survey *survey, uint32_t offset)
{
    const struct stream *stream = cursor->stream;
    const uint32_t block =
        g_array_index(stream->extents, struct extent, cursor->next_extent - 1).block;
    struct wire frames = wire_of_bytes(cursor->block);
    struct packet packet;
    struct bundle bundle;
    struct wire bytes;

    frames.at += offset;
    if (frame_take(&frames, &bytes) != FRAME_READ || !packet_parse(bytes, &packet) ||
        !bundle_parse(packet.bundle, &bundle))
        return false;
    bundle.storage = cursor->block;
    bundle.symbols = symbol_history_at(stream->symbols, packet_position(block, offset));
    if (bundle.clock.id) {
        const uint64_t start =
            MIN(bundle_first_event_time(&bundle), bundle_first_row_time(&bundle));

        bundle.clock_shift = facts_clock_shift(&survey->facts, &bundle.clock, start);
    }
    cpu_timeline_add(cursor->timeline, &bundle);
    return true;
}

bool stream_cursor_feed(struct stream_cursor *cursor, const struct survey *survey,
                        struct blocks *blocks, GError **error)
{
    if (cursor->has_ended)
        return false;
    while (cursor->bundles_left || enter_extent(cursor, blocks, error)) {
        const GArray *places = cursor->places;

        /* The places run out only if the file has changed since the survey. */
        if (cursor->next_place == places->len) {
            cursor->bundles_left = 0;
        } else if (add_bundle(
                       cursor, survey,
                       g_array_index(places, struct bundle_place, cursor->next_place++).offset)) {
            cursor->bundles_left--;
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
