/* A table from 64-bit keys to numbers, with one probe for most look-ups. A zeroed one is empty. */
#ifndef PROBESD_LIB_U64_MAP_H
#define PROBESD_LIB_U64_MAP_H

#include <glib.h>
#include <stdint.h>

struct u64_slot {
    uint64_t key;
    uint32_t value; /* 0 in a free slot */
} __attribute__((packed));

struct u64_map {
    struct u64_slot *slots;
    uint32_t capacity; /* a power of two, or 0 */
    uint32_t count;
};

static inline struct u64_slot *u64_map_slot(const struct u64_map *map, uint64_t key)
{
    uint32_t at = (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);

    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* Returns 0 for a key that is missing. */
static inline uint32_t u64_map_get(const struct u64_map *map, uint64_t key)
{
    return map->count ? u64_map_slot(map, key)->value : 0;
}

/* The key must be missing, and the value must not be 0. */
static inline void u64_map_add(struct u64_map *map, uint64_t key, uint32_t value)
{
    if (map->count >= map->capacity / 2) {
        const struct u64_map old = *map;

        map->capacity = MAX(old.capacity * 2, 64);
        map->slots = g_new0(struct u64_slot, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.slots[i].value)
                *u64_map_slot(map, old.slots[i].key) = old.slots[i];
        g_free(old.slots);
    }
    *u64_map_slot(map, key) = (struct u64_slot){key, value};
    map->count++;
}

static inline void u64_map_clear(struct u64_map *map)
{
    g_free(map->slots);
    *map = (struct u64_map){0};
}

#endif
