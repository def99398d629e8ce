/* An entry is a varint with its length, whose two low bits name one of the latest tags or say that
 * a varint with a new tag follows. */
#include "model/timeline.h"

#include "reader/wire.h"

#include <probesd/writer.h>

enum {
    TAG_BITS = 2,
    NEW_TAG = RECENT_TAGS,
};

#define LONGEST_ENTRY (UINT64_MAX >> TAG_BITS)

struct block {
    uint64_t start;
    size_t offset;
};

void timeline_clear(struct timeline *timeline)
{
    g_free(timeline->bytes);
    g_clear_pointer(&timeline->blocks, g_array_unref);
}

static inline void remember(uint64_t recent[RECENT_TAGS], uint64_t tag)
{
    recent[2] = recent[1];
    recent[1] = recent[0];
    recent[0] = tag;
}

static void begin_block(struct timeline *timeline)
{
    if (!timeline->blocks)
        timeline->blocks = g_array_new(false, false, sizeof(struct block));
    g_array_append_vals(timeline->blocks, &(struct block){timeline->end, timeline->size}, 1);
    memset(timeline->recent_tags, 0, sizeof timeline->recent_tags);
}

static inline void append(struct timeline *timeline, uint64_t end, uint64_t tag)
{
    const uint64_t length = MIN(end - timeline->end, LONGEST_ENTRY);
    const uint64_t *recent = timeline->recent_tags;

    if (G_UNLIKELY(timeline->count++ % TIMELINE_BLOCK == 0))
        begin_block(timeline);
    if (G_UNLIKELY(timeline->room - timeline->size < 2 * PROBESD_MAX_VARINT_SIZE)) {
        timeline->room += timeline->room / 2 + 2 * PROBESD_MAX_VARINT_SIZE;
        timeline->bytes = g_realloc(timeline->bytes, timeline->room);
    }
    const uint64_t choice = tag == recent[2]   ? 2
                            : tag == recent[1] ? 1
                            : tag == recent[0] ? 0
                                               : NEW_TAG;
    uint8_t *at =
        probesd_encode_varint(timeline->bytes + timeline->size, length << TAG_BITS | choice);
    if (choice == NEW_TAG)
        at = probesd_encode_varint(at, tag);
    timeline->size = (size_t)(at - timeline->bytes);
    timeline->end += length;
    remember(timeline->recent_tags, tag);
}

void timeline_add(struct timeline *timeline, uint64_t start, uint64_t end, uint64_t tag)
{
    if (G_UNLIKELY(!timeline->count))
        timeline->start = timeline->end = start;
    if (G_UNLIKELY(start > timeline->end))
        append(timeline, start, 0);
    if (end > timeline->end)
        append(timeline, end, tag);
}

static void decode(const struct timeline *timeline, uint64_t time, struct decoded_block *decoded)
{
    const struct block *blocks = (const struct block *)(void *)timeline->blocks->data;
    uint64_t recent[RECENT_TAGS] = {0};
    size_t first = 0;

    for (size_t beyond = timeline->blocks->len; beyond - first > 1;) {
        const size_t middle = (first + beyond) / 2;

        *(blocks[middle].start <= time ? &first : &beyond) = middle;
    }
    struct wire bytes =
        wire_of(timeline->bytes + blocks[first].offset, timeline->size - blocks[first].offset);
    decoded->timeline = timeline;
    decoded->count = (uint32_t)MIN(timeline->count - first * TIMELINE_BLOCK, TIMELINE_BLOCK);
    decoded->latest = 0;
    time = blocks[first].start;
    for (uint32_t i = 0; i < decoded->count; i++) {
        uint64_t head = 0;
        uint64_t tag = 0;

        wire_take_varint(&bytes, &head);
        if ((head & NEW_TAG) == NEW_TAG)
            wire_take_varint(&bytes, &tag);
        else
            tag = recent[head & NEW_TAG];
        remember(recent, tag);
        decoded->entries[i] = (struct timeline_entry){time, time + (head >> TAG_BITS), tag};
        time = decoded->entries[i].end;
    }
}

struct timeline_entry timeline_at(const struct timeline *timeline, struct timeline_cache *cache,
                                  uint64_t time)
{
    struct decoded_block *block =
        &cache->blocks[(uintptr_t)timeline / sizeof *timeline % CACHED_BLOCKS];

    if (time >= timeline->end)
        return (struct timeline_entry){timeline->end, UINT64_MAX, 0};
    if (time < timeline->start)
        return (struct timeline_entry){0, timeline->start, 0};
    if (block->timeline != timeline || time < block->entries[0].start ||
        time >= block->entries[block->count - 1].end)
        decode(timeline, time, block);
    while (time >= block->entries[block->latest].end)
        block->latest++;
    while (time < block->entries[block->latest].start)
        block->latest--;
    return block->entries[block->latest];
}
