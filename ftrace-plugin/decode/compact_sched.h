/* Switches and wakings as columns. Readers infer who was running from the switch before, so an
 * event for which that inference is wrong needs its whole message. */
#ifndef PROBESD_FTRACE_COMPACT_SCHED_H
#define PROBESD_FTRACE_COMPACT_SCHED_H

#include "decode/sightings.h"
#include "decode/values.h"
#include "decode/varint.h"
#include "formats/table.h"

enum column {
    SWITCH_TIME,
    SWITCH_PREV_STATE,
    SWITCH_NEXT_PID,
    SWITCH_NEXT_PRIO,
    SWITCH_NEXT_NAME,
    WAKING_TIME,
    WAKING_PID,
    WAKING_TARGET_CPU,
    WAKING_PRIO,
    WAKING_NAME,
    WAKING_FLAGS,
    COLUMN_COUNT,
};

enum {
    COMPACT_ROWS = 3072,
    CACHED_THREADS = 256,
    CACHED_NAMES = 256,
};

/* A thread as it last appeared, with its pid and the index of its name already encoded. */
struct cached_thread {
    uint8_t name[THREAD_NAME_SIZE];
    uint32_t pid;
    uint16_t name_index;
    uint8_t name_index_size; /* 0 in an empty slot */
    uint8_t pid_size;
    uint64_t pid_bytes;
};

struct cached_name {
    uint8_t name[THREAD_NAME_SIZE];
    uint32_t number; /* its index plus one; 0 in an empty slot */
};

struct compact_sched {
    uint8_t *ends[COLUMN_COUNT];
    uint64_t switch_time;
    uint64_t waking_time;
    int64_t running_pid; /* -1 at first, and after a gap */
    bool has_switched;
    uint32_t running_prio;
    uint32_t rows;
    uint32_t name_count;
    uint8_t *names_end;
    uint8_t *starts[COLUMN_COUNT];
    uint8_t *names;
    struct cached_thread threads[CACHED_THREADS];
    struct cached_name cached_names[CACHED_NAMES];
};

struct compact_sched *compact_sched_new(void);
void compact_sched_free(struct compact_sched *compact);
/* An upper bound on what compact_sched_put writes. */
size_t compact_sched_size(const struct compact_sched *compact);
void compact_sched_put(const struct compact_sched *compact, struct probesd_writer *writer);
void compact_sched_empty(struct compact_sched *compact);
void compact_sched_cache_thread(struct compact_sched *compact, struct cached_thread *thread,
                                uint32_t pid, const uint8_t *name);

ALWAYS_INLINE void put_thread(struct compact_sched *compact, struct sightings *sightings,
                              uint32_t pid, const uint8_t *name, enum column pid_column,
                              enum column name_column)
{
    struct cached_thread *thread = &compact->threads[pid % CACHED_THREADS];

    if (G_UNLIKELY(thread->pid != pid || !thread->name_index_size ||
                   memcmp(thread->name, name, THREAD_NAME_SIZE) != 0)) {
        compact_sched_cache_thread(compact, thread, pid, name);
        note_thread(sightings, (int32_t)pid);
    }
    uint8_t *const pids = compact->ends[pid_column];
    uint8_t *const names = compact->ends[name_column];
    compact->ends[pid_column] = pids + thread->pid_size;
    compact->ends[name_column] = names + thread->name_index_size;
    memcpy(pids, &thread->pid_bytes, sizeof thread->pid_bytes);
    memcpy(names, &thread->name_index, sizeof thread->name_index);
}

ALWAYS_INLINE void put_cell(struct compact_sched *compact, enum column column, uint64_t value,
                            enum instructions instructions)
{
    compact->ends[column] = put_small_varint(compact->ends[column], value, instructions);
}

enum compaction {
    COMPACTED,
    NOT_COMPACTED,
    /* A filter, a loss or the kernel itself left out a switch. Perfetto calls that an error in a
     * whole message, and never ends the open slice, so it gets the row and other readers the
     * message. */
    COMPACTED_OVER_GAP,
};

/* These need a free row. */

ALWAYS_INLINE enum compaction compact_sched_add_switch(struct compact_sched *compact,
                                                       struct sightings *sightings,
                                                       const struct table *table,
                                                       const struct record *record,
                                                       enum instructions instructions)
{
    const struct sched_layout *layout = &table->sched;
    const uint32_t pid = load32(record->bytes + layout->next_pid);
    const uint32_t prio = load32(record->bytes + layout->next_prio);
    const bool follows_on = load32(record->bytes + layout->prev_pid) == compact->running_pid;
    const bool is_compact = G_LIKELY(follows_on)
                                ? load32(record->bytes + layout->prev_prio) == compact->running_prio
                                : compact->has_switched;

    compact->running_pid = pid;
    compact->running_prio = prio;
    if (G_UNLIKELY(!is_compact)) {
        compact->has_switched = true;
        return NOT_COMPACTED;
    }
    compact->ends[SWITCH_TIME] =
        put_varint(compact->ends[SWITCH_TIME], record->time - compact->switch_time, instructions);
    compact->switch_time = record->time;
    compact->ends[SWITCH_PREV_STATE] =
        put_varint(compact->ends[SWITCH_PREV_STATE],
                   read_integer(&layout->prev_state, record->bytes), instructions);
    put_cell(compact, SWITCH_NEXT_PRIO, prio, instructions);
    put_thread(compact, sightings, pid, record->bytes + layout->next_name, SWITCH_NEXT_PID,
               SWITCH_NEXT_NAME);
    return follows_on ? COMPACTED : COMPACTED_OVER_GAP;
}

ALWAYS_INLINE enum compaction compact_sched_add_waking(struct compact_sched *compact,
                                                       struct sightings *sightings,
                                                       const struct table *table,
                                                       const struct record *record, uint32_t waker,
                                                       enum instructions instructions)
{
    const struct sched_layout *layout = &table->sched;
    const uint32_t prio = load32(record->bytes + layout->woken_prio);

    /* Perfetto keeps 16 unsigned bits of the priority, and a deadline task's is -1. */
    if (G_UNLIKELY(waker != compact->running_pid || prio > UINT16_MAX))
        return NOT_COMPACTED;
    compact->ends[WAKING_TIME] =
        put_varint(compact->ends[WAKING_TIME], record->time - compact->waking_time, instructions);
    compact->waking_time = record->time;
    put_cell(compact, WAKING_TARGET_CPU, load32(record->bytes + layout->target_cpu), instructions);
    put_cell(compact, WAKING_PRIO, prio, instructions);
    put_cell(compact, WAKING_FLAGS, record->bytes[layout->common_flags], instructions);
    put_thread(compact, sightings, load32(record->bytes + layout->woken_pid),
               record->bytes + layout->woken_name, WAKING_PID, WAKING_NAME);
    return COMPACTED;
}

#endif
