/* Merges the cursors of a trace by time. */
#ifndef PROBESD_READER_MERGE_H
#define PROBESD_READER_MERGE_H

#include "reader/cursor_heap.h"
#include "reader/index.h"

struct merge {
    struct cursor_heap open;    /* by the times of their next records */
    struct cursor_heap waiting; /* by a time that their records are not before */
    uint64_t limit;             /* an open cursor's record before this is the next of all */
    bool is_top_used;
    struct kernel_event packet;
    struct cursor_context context;
    struct trace_index *index;
    uint64_t was_complete_until; /* before the latest read */
    bool has_begun;
    bool has_ended;
    bool has_seen_cpu[MAX_CPUS];
};

void merge_init(struct merge *merge, struct trace_index *index);
/* Closes the index, and frees all cursors. */
void merge_clear(struct merge *merge);
/* Returns whether more of the trace has become complete. */
bool merge_read_more(struct merge *merge, bool waits);

/* Any other record than a kernel event or a gap comes undecoded: its kind is RECORD_POINT, and its
 * payload is the whole packet. */
static inline bool is_undecoded(const struct kernel_event *event)
{
    return event->kind == RECORD_POINT;
}

/* For merge_next alone. */
bool merge_settle(struct merge *merge, bool waits);
void merge_replace_top_slowly(struct merge *merge, uint64_t time);
const struct kernel_event *merge_take_packet(struct merge *merge);

/* The event lasts until the next call. Returns NULL at the end, after an error, and if a stream has
 * nothing ready and `waits` is false. */
WIRE_INLINE const struct kernel_event *merge_next(struct merge *merge, bool waits)
{
    if (G_LIKELY(merge->is_top_used)) {
        struct cursor *cursor = merge->open.entries[0].cursor;
        const uint64_t time = cursor_advance(cursor, &merge->context);

        if (G_LIKELY(time != NO_TIME && cursor->event))
            heap_replace_top(&merge->open, (struct heap_entry){time, cursor});
        else
            merge_replace_top_slowly(merge, time);
    }
    merge->is_top_used =
        G_LIKELY(merge->open.entries[0].time < merge->limit) || merge_settle(merge, waits);
    if (G_UNLIKELY(!merge->is_top_used))
        return NULL;
    const struct kernel_event *event = merge->open.entries[0].cursor->event;
    return G_LIKELY(event) ? event : merge_take_packet(merge);
}

#endif
