#include "model/pairs.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 64,
    MAX_CAPACITY = 1 << 19,
    CPU_SLOTS = 1024, /* higher CPUs share them */
};

struct slot {
    struct pair_key key;
    uint64_t gap_count; /* when it began, plus 1; 0 in a free slot */
    uint64_t begun[];
};

/* A hash table with linear probing, which is at most half full. */
struct pairs {
    enum pair_scope scope;
    size_t slot_size;
    size_t capacity;
    size_t count;
    uint8_t *slots;
    struct slot *ended;
    uint64_t dropped;
    uint32_t cpus_in_gaps; /* a thread may go there and back unseen */
    uint64_t gap_counts[CPU_SLOTS];
    bool is_in_gap[CPU_SLOTS];
};

struct pairs *pairs_new(size_t size, enum pair_scope scope)
{
    struct pairs *pairs = g_new0(struct pairs, 1);

    pairs->scope = scope;
    pairs->slot_size = sizeof(struct slot) + (size + 7) / 8 * 8;
    pairs->capacity = FIRST_CAPACITY;
    pairs->slots = g_malloc0_n(pairs->capacity, pairs->slot_size);
    pairs->ended = g_malloc(pairs->slot_size);
    return pairs;
}

void pairs_free(struct pairs *pairs)
{
    g_free(pairs->slots);
    g_free(pairs->ended);
    g_free(pairs);
}

static size_t cpu_slot(const struct pairs *pairs, uint64_t cpu)
{
    return pairs->scope == PAIRS_ON_ONE_CPU ? cpu % CPU_SLOTS : 0;
}

void pairs_note(struct pairs *pairs, const struct trace_record *record)
{
    if (record->kind != RECORD_GAP_START && record->kind != RECORD_GAP)
        return;
    bool *is_in_gap = &pairs->is_in_gap[record->event->cpu % CPU_SLOTS];

    pairs->gap_counts[cpu_slot(pairs, record->event->cpu)]++;
    pairs->cpus_in_gaps -= *is_in_gap;
    *is_in_gap = record->kind == RECORD_GAP_START && pairs->scope == PAIRS_ON_ANY_CPU;
    pairs->cpus_in_gaps += *is_in_gap;
}

static struct slot *slot_at(const struct pairs *pairs, size_t index)
{
    return (struct slot *)(void *)(pairs->slots + index * pairs->slot_size);
}

static bool is_open(const struct pairs *pairs, const struct slot *slot)
{
    return !pairs->cpus_in_gaps &&
           slot->gap_count == pairs->gap_counts[cpu_slot(pairs, slot->key.first)] + 1;
}

static size_t home_of(const struct pairs *pairs, struct pair_key key)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);

    return (size_t)((key.first * multiplier + key.second) * multiplier >> 40) &
           (pairs->capacity - 1);
}

/* Where the key is, or else where it would go. */
static inline size_t index_of(const struct pairs *pairs, struct pair_key key)
{
    for (size_t index = home_of(pairs, key);; index = (index + 1) & (pairs->capacity - 1)) {
        const struct slot *slot = slot_at(pairs, index);

        if (!slot->gap_count || (slot->key.first == key.first && slot->key.second == key.second))
            return index;
    }
}

static void make_room(struct pairs *pairs)
{
    const size_t old_capacity = pairs->capacity;
    g_autofree uint8_t *old = pairs->slots;

    pairs->capacity = MIN(2 * old_capacity, MAX_CAPACITY);
    pairs->slots = g_malloc0_n(pairs->capacity, pairs->slot_size);
    pairs->dropped += pairs->count;
    pairs->count = 0;
    for (size_t i = 0; old_capacity < MAX_CAPACITY && i < old_capacity; i++) {
        const struct slot *slot = (const void *)(old + i * pairs->slot_size);

        if (is_open(pairs, slot)) {
            memcpy(slot_at(pairs, index_of(pairs, slot->key)), slot, pairs->slot_size);
            pairs->count++;
        }
    }
    pairs->dropped -= pairs->count;
}

void *pairs_begin(struct pairs *pairs, struct pair_key key)
{
    if (2 * pairs->count >= pairs->capacity)
        make_room(pairs);
    struct slot *slot = slot_at(pairs, index_of(pairs, key));

    if (!slot->gap_count)
        pairs->count++;
    else if (!is_open(pairs, slot))
        pairs->dropped++;
    slot->key = key;
    slot->gap_count = pairs->gap_counts[cpu_slot(pairs, key.first)] + 1;
    return slot->begun;
}

void *pairs_find(const struct pairs *pairs, struct pair_key key)
{
    struct slot *slot = slot_at(pairs, index_of(pairs, key));

    return is_open(pairs, slot) ? slot->begun : NULL;
}

/* Moves later slots up where a search for them would otherwise stop at the hole. */
static void remove_at(struct pairs *pairs, size_t hole)
{
    const size_t mask = pairs->capacity - 1;

    for (size_t next = (hole + 1) & mask; slot_at(pairs, next)->gap_count; next = (next + 1) & mask)
        if (((next - home_of(pairs, slot_at(pairs, next)->key)) & mask) >= ((next - hole) & mask)) {
            memcpy(slot_at(pairs, hole), slot_at(pairs, next), pairs->slot_size);
            hole = next;
        }
    slot_at(pairs, hole)->gap_count = 0;
    pairs->count--;
}

const void *pairs_end(struct pairs *pairs, struct pair_key key)
{
    const size_t index = index_of(pairs, key);
    const struct slot *slot = slot_at(pairs, index);
    const bool was_open = is_open(pairs, slot);

    if (!slot->gap_count)
        return NULL;
    /* The slot is overwritten only if the next is in use. */
    if (slot_at(pairs, (index + 1) & (pairs->capacity - 1))->gap_count)
        slot = memcpy(pairs->ended, slot, pairs->slot_size);
    remove_at(pairs, index);
    pairs->dropped += !was_open;
    return was_open ? slot->begun : NULL;
}

void pairs_for_each(const struct pairs *pairs,
                    void (*visit)(void *data, struct pair_key key, const void *begun), void *data)
{
    for (size_t i = 0; i < pairs->capacity; i++)
        if (is_open(pairs, slot_at(pairs, i)))
            visit(data, slot_at(pairs, i)->key, slot_at(pairs, i)->begun);
}

uint64_t pairs_dropped(const struct pairs *pairs)
{
    return pairs->dropped;
}
