/* The first look at each packet. It learns the facts and types, and sorts the packets that have
 * records into cursors, without reading the records. */
#ifndef PROBESD_READER_INDEX_H
#define PROBESD_READER_INDEX_H

#include "reader/cursor.h"

struct trace_index {
    struct trace_input input;
    struct reading_status status;
    struct trace_facts facts;
    struct type_table *types;
    struct stack_pool *stacks;
    GHashTable *clocks;
    uint64_t complete_until; /* NO_TIME at the end */
    /* The cursors that have become scheduled, for the caller to take. A scheduled one is the
     * caller's to free once it is closed. */
    GPtrArray *scheduled;

    bool (*on_packet)(void *data, struct wire packet);
    void *on_packet_data;
    GHashTable *sequences;
    GPtrArray *kept_states; /* a file's struct interned, for records that were read ahead */
    uint32_t cursor_count;
    size_t cpu_cursor_count;
    bool has_dropped_packets;
    size_t heap_at_start;
    uint64_t unweighed_size; /* of the packets since the heap was last looked at */
    uint64_t unmarked_size;  /* of the stream since complete_until last moved */
    uint64_t latest_start;   /* of any packet */
    uint64_t window_start;
};

/* It must be cleared even if this fails, and must not move. */
bool trace_index_init(struct trace_index *index, const struct reader_input *input, GError **error);
/* Closes and schedules all cursors, so that they are the caller's. */
void trace_index_close(struct trace_index *index);
/* Every cursor must have been freed. */
void trace_index_clear(struct trace_index *index);

/* Reads until complete_until moves, which in a file is at its end. If `waits` is false, it stops
 * sooner when a stream has nothing ready. */
bool trace_index_read(struct trace_index *index, bool waits, GError **error);

#endif
