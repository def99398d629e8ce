/* Switches and wakings as columns. Readers infer who was running from the switch before, so an
 * event for which that inference is wrong needs its whole message. */
#ifndef PROBESD_FTRACE_ENCODE_COMPACT_SCHED_H
#define PROBESD_FTRACE_ENCODE_COMPACT_SCHED_H

#include "encode/seen_ids.h"
#include "encode/values.h"
#include "formats/table.h"
#include "lib/varint.h"

enum {
    COMPACT_ROWS = 2048, /* of each kind */
    CACHED_THREADS = 256,
    CACHED_NAMES = 256,
    SMALL_VALUE_BITS = 14, /* two bytes as a varint */
};

/* Columns of small values are gathered as numbers and encoded many at a time. */
enum small_column {
    SMALL_PRIO,
    SMALL_NAME,
    SMALL_STATE_OR_CPU, /* a switch's prev_state, or a waking's target_cpu */
    SMALL_FLAGS,        /* of wakings only */
    SMALL_COLUMN_COUNT,
};

/* The rows of one kind of event. The padding keeps the columns out of each other's cache sets. */
struct columns {
    uint64_t time;
    size_t rows;
    uint8_t *times_end;
    uint8_t *pids_end;
    uint16_t small[SMALL_COLUMN_COUNT][COMPACT_ROWS + 160];
    uint8_t times[COMPACT_ROWS * PROBESD_MAX_VARINT_SIZE + 192];
    uint8_t pids[COMPACT_ROWS * 5 + 192];
};

/* No thread has this pid. */
#define NO_TASK UINT64_MAX

/* A thread as it last appeared, with its pid already encoded. */
struct cached_thread {
    uint8_t name[THREAD_NAME_SIZE];
    uint64_t task; /* NO_TASK in an empty slot */
    uint8_t pid_bytes[5];
    uint8_t pid_size;
    uint16_t name_index;
};

struct cached_name {
    uint8_t name[THREAD_NAME_SIZE];
    uint32_t number; /* its index plus one; 0 in an empty slot */
};

struct compact_sched {
    struct sched_layout layout;
    struct record_shape switch_shape;
    struct record_shape waking_shape;
    uint64_t running_task; /* NO_TASK at first, and after a gap */
    bool has_switched;
    uint64_t last_time; /* of a switch, or of a row that has been written out */
    size_t filler_rows; /* that stand for no event */
    struct seen_ids *seen;
    uint32_t name_count;
    uint8_t *names_end;
    struct cached_thread threads[CACHED_THREADS];
    struct cached_name cached_names[CACHED_NAMES];
    struct columns switches;
    struct columns wakings;
    uint8_t names[2 * COMPACT_ROWS * (2 + THREAD_NAME_SIZE)];
};

struct compact_sched *compact_sched_new(const struct sched_layout *layout, struct seen_ids *seen);
/* An upper bound on what compact_sched_put writes. */
size_t compact_sched_size(const struct compact_sched *compact);
void compact_sched_put(const struct compact_sched *compact, struct probesd_writer *writer);
void compact_sched_empty(struct compact_sched *compact);
void compact_sched_cache_thread(struct compact_sched *compact, struct cached_thread *thread,
                                uint64_t task, const uint8_t *name);

static inline size_t compact_sched_rows(const struct compact_sched *compact)
{
    return compact->switches.rows + compact->wakings.rows;
}

static inline uint64_t compact_sched_last_time(const struct compact_sched *compact)
{
    const uint64_t last_row = MAX(compact->switches.time, compact->wakings.time);

    return MAX(last_row, compact->last_time);
}

enum compaction {
    COMPACTED,
    COMPACTED_AND_FULL, /* empty the columns before the next */
    NOT_COMPACTED,
};

struct row {
    uint64_t time;
    const uint8_t *name;
    uint64_t task;
    uint64_t state_or_cpu;
};

ALWAYS_INLINE bool is_small(const struct row *row)
{
    return (row->task >> 32 | row->state_or_cpu) >> SMALL_VALUE_BITS == 0;
}

ALWAYS_INLINE enum compaction add_row(struct compact_sched *compact, struct columns *columns,
                                      const struct row *row, enum instructions instructions)
{
    struct cached_thread *thread = &compact->threads[row->task % CACHED_THREADS];
    const size_t index = columns->rows++;

    columns->small[SMALL_PRIO][index] = (uint16_t)(row->task >> 32);
    columns->small[SMALL_STATE_OR_CPU][index] = (uint16_t)row->state_or_cpu;
    columns->times_end =
        put_likely_two_bytes(columns->times_end, row->time - columns->time, instructions);
    columns->time = row->time;
    if (UNLIKELY(thread->task != row->task ||
                 memcmp(thread->name, row->name, THREAD_NAME_SIZE) != 0))
        compact_sched_cache_thread(compact, thread, row->task, row->name);
    uint8_t *const pids = columns->pids_end;
    columns->pids_end = pids + thread->pid_size;
    columns->small[SMALL_NAME][index] = thread->name_index;
    memcpy(pids, (const uint8_t *)thread + offsetof(struct cached_thread, pid_bytes),
           sizeof(uint64_t));
    return LIKELY(index + 1 < COMPACT_ROWS) ? COMPACTED : COMPACTED_AND_FULL;
}

ALWAYS_INLINE uint64_t previous_task(const struct compact_sched *compact,
                                     const struct record *record)
{
    return load64(record->bytes + compact->layout.prev_task);
}

/* Notes who runs now, and adds a row if one `is_wanted` and can hold the values. */
ALWAYS_INLINE enum compaction compact_sched_add_switch(struct compact_sched *compact,
                                                       const struct record *record, bool is_wanted,
                                                       enum instructions instructions)
{
    const struct sched_layout *layout = &compact->layout;
    const struct row row = {
        record->time, record->bytes + layout->next_name, load64(record->bytes + layout->next_task),
        load64(record->bytes + layout->prev_state.offset) & layout->prev_state.mask};

    compact->running_task = row.task;
    return LIKELY(is_wanted && is_small(&row))
               ? add_row(compact, &compact->switches, &row, instructions)
               : NOT_COMPACTED;
}

ALWAYS_INLINE enum compaction compact_sched_add_waking(struct compact_sched *compact,
                                                       const struct record *record,
                                                       enum instructions instructions)
{
    const struct sched_layout *layout = &compact->layout;
    const struct row row = {record->time, record->bytes + layout->woken_name,
                            load64(record->bytes + layout->woken_task),
                            load32(record->bytes + layout->target_cpu)};

    if (UNLIKELY(load32(record->bytes + layout->waker) != (uint32_t)compact->running_task ||
                 !is_small(&row)))
        return NOT_COMPACTED;
    compact->wakings.small[SMALL_FLAGS][compact->wakings.rows] =
        record->bytes[layout->common_flags];
    return add_row(compact, &compact->wakings, &row, instructions);
}

#endif
