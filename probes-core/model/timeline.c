/* An entry is a varint with its length, whose two low bits name one of the latest tags or say that
 * a varint with a new tag follows. */
#include "model/timeline.h"

#include "lib/varint.h"
#include "model/time_search.h"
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
        put_varint(timeline->bytes + timeline->size, length << TAG_BITS | choice, PORTABLE);
    if (choice == NEW_TAG)
        at = put_varint(at, tag, PORTABLE);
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

/* The last that begins by `time`. Most often that is the one after `previous`. */
static size_t find_block(GArray *blocks, uint64_t time, size_t previous)
{
    const struct block *all = (const struct block *)(void *)blocks->data;

    if (previous + 2 < blocks->len && all[previous + 1].start <= time &&
        time < all[previous + 2].start)
        return previous + 1;
    return first_at_or_after(blocks, time + 1) - 1;
}

void timeline_decode(const struct timeline *timeline, uint64_t time, struct decoded_block *decoded)
{
    const size_t index = find_block(timeline->blocks, time, decoded->index);
    const struct block *block = &g_array_index(timeline->blocks, struct block, index);
    const size_t count = MIN(timeline->count - index * TIMELINE_BLOCK, TIMELINE_BLOCK);
    struct wire bytes = wire_of(timeline->bytes + block->offset, timeline->size - block->offset);
    uint64_t recent[RECENT_TAGS] = {0};

    decoded->timeline = timeline;
    decoded->index = index;
    decoded->count = (uint32_t)count;
    decoded->latest = 0;
    decoded->times[0] = time = block->start;
    for (size_t i = 0; i < count; i++) {
        uint64_t head = 0;

        wire_take_varint(&bytes, &head);
        const uint64_t choice = head & NEW_TAG;
        uint64_t tag = choice == 2 ? recent[2] : choice == 1 ? recent[1] : recent[0];
        if (choice == NEW_TAG)
            wire_take_varint(&bytes, &tag);
        remember(recent, tag);
        decoded->tags[i] = tag;
        decoded->times[i + 1] = time += head >> TAG_BITS;
    }
}
