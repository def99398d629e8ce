/* The first pass over a file. It finds where each CPU's bundles lie, and when each block's track
 * events begin, so that the second can merge them by time. */
#ifndef PROBESD_READER_SURVEY_H
#define PROBESD_READER_SURVEY_H

#include "reader/blocks.h"
#include "reader/facts.h"
#include "reader/layouts.h"
#include "reader/symbols.h"

/* Some of a stream's bundles, with other packets between them. */
struct extent {
    uint32_t block;
    uint32_t offset; /* of the first one's frame */
    uint32_t count;
};

/* The bundles of one CPU in one sequence, for as long as their times go forward. */
struct stream {
    uint32_t sequence;
    uint32_t cpu;
    uint64_t start; /* by the boot clock, once the survey is done */
    GArray *extents;
    const struct symbol_history *symbols;
    struct ftrace_clock first_clock;
    uint64_t first_previous_end;
    uint64_t last_event_time; /* at the start of the last bundle that had one */
    uint64_t last_row_time;
};

struct track_run {
    uint32_t block;
    uint64_t start;
};

struct survey {
    struct trace_facts facts;
    struct layouts *layouts;
    GPtrArray *streams;
    GArray *track_runs;
    size_t heap_at_start;
    size_t unweighed_size; /* of the packets since the heap was last looked at */
    GHashTable *sequences;
    struct scan_result scan;
    uint64_t sdk_events;    /* which are left out */
    uint64_t all_cpus_from; /* before this, a ring has overwritten some CPU's events */
};

/* The survey must be cleared even if this fails. */
bool survey_take(struct survey *survey, struct blocks *blocks, GError **error);
void survey_clear(struct survey *survey);

static inline uint64_t packet_position(uint32_t block, size_t offset)
{
    return (uint64_t)block << 32 | offset;
}

#endif
