/* A part of a trace that is read in one order: the bundles of one CPU in one sequence, for as long
 * as their times go forward, or the other records of one sequence in one block. */
#ifndef PROBESD_READER_CURSOR_H
#define PROBESD_READER_CURSOR_H

#include "reader/cpu_timeline.h"
#include "reader/packet.h"

/* Packets of a cursor that follow each other among the places of a block. */
struct extent {
    struct extent *next;
    struct block *block;
    struct interned *interned;
    uint32_t offset; /* of the first one's frame */
    uint32_t count;
    uint32_t taken;        /* of its bundles */
    uint32_t run_sizes[8]; /* the first_run_size of its first bundles */
};

struct cursor {
    uint32_t sequence;
    uint32_t cpu;  /* or NO_CPU */
    uint64_t rank; /* breaks ties: by CPU, and then by place in the trace */
    struct clock_readings *clock;
    uint64_t start;       /* by that clock; NO_TIME without any record */
    struct extent *first; /* that is not done with */
    struct extent *last;
    bool is_closed;    /* it will get no more extents */
    bool is_scheduled; /* it is on its way to be read, or being read */

    /* For the index. */
    uint64_t generation; /* of its sequence, at the last extent */
    uint64_t last_event_time;
    uint64_t last_row_time;
    bool starts_with_loss;
    uint64_t first_previous_end;

    /* While it is read. */
    bool is_loaded; /* the first extent's block */
    guint position;
    struct cpu_timeline *timeline;
    struct event_batch batch;
    struct reordering *reordering;    /* for another clock than the boot clock */
    const struct kernel_event *event; /* the next; NULL for other records */
    GArray *packets;
};

struct cursor *cursor_new(uint32_t sequence, uint32_t cpu, uint32_t serial);
void cursor_free(struct cursor *cursor);
/* Takes references of its own. */
void cursor_add_extent(struct cursor *cursor, struct block *block, struct interned *interned,
                       uint32_t offset);

/* What the cursors of a trace share. */
struct cursor_context {
    struct timeline_context timelines;
    GHashTable *clocks;
    GError *error; /* after which each cursor behaves as at its end */
};

uint64_t cursor_advance_slowly(struct cursor *cursor, struct cursor_context *context);

/* Goes to the next record and returns its time, or NO_TIME if it has none for now. */
static inline uint64_t cursor_advance(struct cursor *cursor, struct cursor_context *context)
{
    if (G_UNLIKELY(cursor->batch.next == cursor->batch.end || cursor->reordering))
        return cursor_advance_slowly(cursor, context);
    cursor->event = cursor->batch.next++;
    return cursor->event->time;
}

/* After NO_TIME: when it will have a record without another extent, or NO_TIME. */
uint64_t cursor_resumes_at(struct cursor *cursor);

/* For a cursor without a CPU. Takes the packet whose time was just returned, which lasts until the
 * cursor is advanced or unloaded. It is absent after an error. */
struct wire cursor_take_packet(struct cursor *cursor, struct cursor_context *context);
/* Frees its memory but keeps its position. */
void cursor_unload(struct cursor *cursor);

#endif
