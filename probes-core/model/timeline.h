/* A tag for each moment, kept in two or three bytes for each change. */
#ifndef PROBESD_MODEL_TIMELINE_H
#define PROBESD_MODEL_TIMELINE_H

#include <glib.h>
#include <stdint.h>

enum {
    TIMELINE_BLOCK = 128, /* entries that are decoded together */
    RECENT_TAGS = 3,
    CACHED_BLOCKS = 64,
};

struct timeline_entry {
    uint64_t start;
    uint64_t end;
    uint64_t tag;
};

/* It starts zeroed. */
struct timeline {
    uint64_t start;
    uint64_t end;
    uint64_t count;
    uint8_t *bytes;
    size_t size;
    size_t room;
    GArray *blocks;
    uint64_t recent_tags[RECENT_TAGS];
};

void timeline_clear(struct timeline *timeline);
/* In the order of time. What lies between two entries gets the tag 0. */
void timeline_add(struct timeline *timeline, uint64_t start, uint64_t end, uint64_t tag);

/* It starts zeroed, and serves any number of timelines that no longer change or move. */
struct timeline_cache {
    struct decoded_block {
        const struct timeline *timeline;
        size_t index;
        uint32_t count;
        uint32_t latest;
        uint64_t times[TIMELINE_BLOCK + 1]; /* the start of each entry, and the end of the last */
        uint64_t tags[TIMELINE_BLOCK];
    } blocks[CACHED_BLOCKS];
};

void timeline_decode(const struct timeline *timeline, uint64_t time, struct decoded_block *decoded);

/* The entry that has `time`. Before the first and after the last, one with the tag 0. Neighbouring
 * times are the cheapest. */
static inline struct timeline_entry timeline_at(const struct timeline *timeline,
                                                struct timeline_cache *cache, uint64_t time)
{
    struct decoded_block *block =
        &cache->blocks[(uintptr_t)timeline / sizeof *timeline % CACHED_BLOCKS];

    if (time >= timeline->end)
        return (struct timeline_entry){timeline->end, UINT64_MAX, 0};
    if (time < timeline->start)
        return (struct timeline_entry){0, timeline->start, 0};
    if (block->timeline != timeline || time < block->times[0] || time >= block->times[block->count])
        timeline_decode(timeline, time, block);
    uint32_t at = block->latest;
    while (time >= block->times[at + 1])
        at++;
    while (time < block->times[at])
        at--;
    block->latest = at;
    return (struct timeline_entry){block->times[at], block->times[at + 1], block->tags[at]};
}

#endif
