/* One encoder's recent renderings. The same few addresses and arrays come again and again. */
#ifndef PROBESD_FTRACE_ENCODE_TEXT_CACHE_H
#define PROBESD_FTRACE_ENCODE_TEXT_CACHE_H

#include "encode/render.h"

enum {
    CACHED_ADDRESSES = 1024,
    CACHED_ARRAYS = 256,
    CACHED_STACKS = 256,
    MAX_CACHED_ARRAY = 32,
};

struct short_text {
    uint8_t size;
    uint8_t bytes[SHORT_TEXT_ROOM - 1];
};

struct cached_address {
    uint64_t address;
    enum meaning meaning; /* MEANS_NUMBER in an empty slot */
    struct short_text text;
};

struct cached_array {
    const struct step *step;
    size_t size;
    uint8_t bytes[MAX_CACHED_ARRAY];
    struct short_text text;
};

/* Its members are NULL in an empty slot. */
struct cached_stack {
    GByteArray *addresses;
    GString *text;  /* a frame on each line */
    GArray *frames; /* struct probesd_frame */
};

struct text_cache {
    const struct table *table;
    GString *scratch;
    struct cached_stack stacks[CACHED_STACKS];
    struct cached_address addresses[CACHED_ADDRESSES];
    struct cached_array arrays[CACHED_ARRAYS];
};

struct text_cache *text_cache_new(const struct table *table);
void text_cache_free(struct text_cache *cache);

static inline size_t slot_of(uint64_t key, size_t slots)
{
    return (key * 0x9e3779b97f4a7c15 >> 40) % slots;
}

/* Returns NULL if it has yet to be rendered, or is long. */
static inline const struct short_text *text_cache_find(const struct text_cache *cache,
                                                       enum meaning meaning, uint64_t address)
{
    const struct cached_address *cached = &cache->addresses[slot_of(address, CACHED_ADDRESSES)];

    return LIKELY(cached->address == address && cached->meaning == meaning) ? &cached->text : NULL;
}

/* What these return lasts until the next call. */
struct byte_range text_of_address(struct text_cache *cache, enum meaning meaning, uint64_t address);
struct byte_range text_of_array(struct text_cache *cache, const struct step *step,
                                struct byte_range record, struct byte_range array);
struct probesd_stack frames_of_stack(struct text_cache *cache, struct byte_range addresses);

#endif
