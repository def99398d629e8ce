/* Cursors by time, the earliest first. */
#ifndef PROBESD_READER_CURSOR_HEAP_H
#define PROBESD_READER_CURSOR_HEAP_H

#include "reader/cursor.h"

struct heap_entry {
    uint64_t time;
    struct cursor *cursor;
};

/* In one that is empty, the first entry has NO_TIME. */
struct cursor_heap {
    struct heap_entry *entries;
    size_t size;
    size_t room;
};

static inline void heap_init(struct cursor_heap *heap)
{
    *heap = (struct cursor_heap){g_new(struct heap_entry, 1), 0, 1};
    heap->entries[0] = (struct heap_entry){NO_TIME, NULL};
}

/* Frees its cursors too. */
static inline void heap_clear(struct cursor_heap *heap)
{
    for (size_t i = 0; i < heap->size; i++)
        cursor_free(heap->entries[i].cursor);
    g_free(heap->entries);
}

static inline bool heap_precedes(struct heap_entry first, struct heap_entry second)
{
    return G_UNLIKELY(first.time == second.time) ? first.cursor->rank < second.cursor->rank
                                                 : first.time < second.time;
}

static inline void heap_replace_top(struct cursor_heap *heap, struct heap_entry entry)
{
    struct heap_entry *entries = heap->entries;
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < heap->size; at = child) {
        child += child + 1 < heap->size && heap_precedes(entries[child + 1], entries[child]);
        if (!heap_precedes(entries[child], entry))
            break;
        entries[at] = entries[child];
    }
    entries[at] = entry;
}

static inline struct cursor *heap_pop(struct cursor_heap *heap)
{
    struct cursor *top = heap->entries[0].cursor;

    heap_replace_top(heap, heap->entries[--heap->size]);
    if (!heap->size)
        heap->entries[0].time = NO_TIME;
    return top;
}

static inline void heap_push(struct cursor_heap *heap, struct heap_entry entry)
{
    size_t at = heap->size++;

    if (at == heap->room) {
        heap->room = 2 * at + 1;
        heap->entries = g_renew(struct heap_entry, heap->entries, heap->room);
    }
    for (; at && heap_precedes(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

#endif
