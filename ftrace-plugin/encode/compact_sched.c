#include "encode/compact_sched.h"

#include "trace_fields.h"

enum {
    FIELD_FRAMING = PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE,
    MAX_ROW_SIZE = 10 + 5 + 2 * SMALL_COLUMN_COUNT + 2 + THREAD_NAME_SIZE,
    BLOCK = 16,
};

G_STATIC_ASSERT((size_t)2 * COMPACT_ROWS * MAX_ROW_SIZE < PROBESD_MAX_PACKET_SIZE);
G_STATIC_ASSERT(2 * COMPACT_ROWS < 1 << SMALL_VALUE_BITS); /* a name's index is a small value */

struct column_fields {
    uint32_t times;
    uint32_t pids;
    uint32_t small[SMALL_COLUMN_COUNT];
};

struct compact_sched *compact_sched_new(const struct sched_layout *layout, struct seen_ids *seen)
{
    /* Most of it is never touched. */
    struct compact_sched *compact = g_new(struct compact_sched, 1);

    compact->layout = *layout;
    compact->switch_shape = compact->waking_shape = NO_SHAPE;
    compact->seen = seen;
    compact->running_task = NO_TASK;
    compact->has_switched = false;
    compact->last_time = compact->switches.time = compact->wakings.time = 0;
    compact_sched_empty(compact);
    return compact;
}

static void empty_columns(struct columns *columns)
{
    columns->time = columns->rows = 0;
    columns->times_end = columns->times;
    columns->pids_end = columns->pids;
}

void compact_sched_empty(struct compact_sched *compact)
{
    compact->last_time = compact_sched_last_time(compact);
    compact->filler_rows = 0;
    empty_columns(&compact->switches);
    empty_columns(&compact->wakings);
    memset(compact->threads, UINT8_MAX, sizeof compact->threads);
    memset(compact->cached_names, 0, sizeof compact->cached_names);
    compact->names_end = compact->names;
    compact->name_count = 0;
}

static size_t size_of_columns(const struct columns *columns)
{
    return (size_t)(columns->times_end - columns->times) +
           (size_t)(columns->pids_end - columns->pids) +
           SMALL_COLUMN_COUNT * (2 * columns->rows + FIELD_FRAMING) + (size_t)2 * FIELD_FRAMING;
}

size_t compact_sched_size(const struct compact_sched *compact)
{
    return FIELD_FRAMING + (size_t)(compact->names_end - compact->names) +
           size_of_columns(&compact->switches) + size_of_columns(&compact->wakings);
}

static uint8_t *put_small_values(uint8_t *restrict at, const uint16_t *restrict values,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const unsigned is_long = values[i] >= 0x80;

        at[0] = (uint8_t)(values[i] | is_long << 7);
        at[1] = (uint8_t)(values[i] >> 7);
        at += 1 + is_long;
    }
    return at;
}

/* The compiler turns this loop into a few vector instructions. */
static uint8_t *put_block(uint8_t *restrict at, const uint16_t *restrict values)
{
    uint16_t all_bits = 0;

    for (size_t i = 0; i < BLOCK; i++) {
        at[i] = (uint8_t)values[i];
        all_bits |= values[i];
    }
    return all_bits < 0x80 ? at + BLOCK : put_small_values(at, values, BLOCK);
}

static void put_columns(const struct columns *columns, const struct column_fields *fields,
                        struct probesd_writer *writer)
{
    const size_t in_blocks = columns->rows - columns->rows % BLOCK;

    if (!columns->rows)
        return;
    probesd_put_bytes(writer, fields->times, columns->times,
                      (size_t)(columns->times_end - columns->times));
    probesd_put_bytes(writer, fields->pids, columns->pids,
                      (size_t)(columns->pids_end - columns->pids));
    for (size_t i = 0; i < SMALL_COLUMN_COUNT && fields->small[i]; i++) {
        uint8_t *const column = probesd_begin_nested(writer, fields->small[i]);
        uint8_t *at = column;

        for (size_t row = 0; row < in_blocks; row += BLOCK)
            at = put_block(at, columns->small[i] + row);
        writer->cursor =
            put_small_values(at, columns->small[i] + in_blocks, columns->rows - in_blocks);
        probesd_end_nested(writer, column);
    }
}

void compact_sched_put(const struct compact_sched *compact, struct probesd_writer *writer)
{
    static const struct column_fields switches = {COMPACT_SCHED_SWITCH_TIMESTAMP,
                                                  COMPACT_SCHED_SWITCH_NEXT_PID,
                                                  {COMPACT_SCHED_SWITCH_NEXT_PRIO,
                                                   COMPACT_SCHED_SWITCH_NEXT_COMM_INDEX,
                                                   COMPACT_SCHED_SWITCH_PREV_STATE}};
    static const struct column_fields wakings = {
        COMPACT_SCHED_WAKING_TIMESTAMP,
        COMPACT_SCHED_WAKING_PID,
        {COMPACT_SCHED_WAKING_PRIO, COMPACT_SCHED_WAKING_COMM_INDEX,
         COMPACT_SCHED_WAKING_TARGET_CPU, COMPACT_SCHED_WAKING_COMMON_FLAGS}};
    uint8_t *message = probesd_begin_nested(writer, BUNDLE_COMPACT_SCHED);

    if (!message)
        return;
    writer->cursor =
        mempcpy(writer->cursor, compact->names, (size_t)(compact->names_end - compact->names));
    put_columns(&compact->switches, &switches, writer);
    put_columns(&compact->wakings, &wakings, writer);
    probesd_end_nested(writer, message);
}

/* A name that has fallen out of the cache is simply added again. */
static uint32_t index_of_name(struct compact_sched *compact, const uint8_t *name)
{
    const uint64_t hash = probesd_fold_product(load64(name) ^ 0x9e3779b97f4a7c15,
                                               load64(name + 8) ^ 0xc2b2ae3d27d4eb4f);
    struct cached_name *cached = &compact->cached_names[hash % CACHED_NAMES];

    if (!cached->number || memcmp(cached->name, name, THREAD_NAME_SIZE) != 0) {
        const size_t length = strnlen((const char *)name, THREAD_NAME_SIZE);
        uint8_t *at =
            probesd_encode_tag(compact->names_end, COMPACT_SCHED_INTERN_TABLE, PROBESD_WIRE_BYTES);

        compact->names_end = mempcpy(probesd_encode_varint(at, length), name, length);
        memcpy(cached->name, name, THREAD_NAME_SIZE);
        cached->number = ++compact->name_count;
    }
    return cached->number - 1;
}

void compact_sched_cache_thread(struct compact_sched *compact, struct cached_thread *thread,
                                uint64_t task, const uint8_t *name)
{
    const uint32_t pid = (uint32_t)task;

    memcpy(thread->name, name, THREAD_NAME_SIZE);
    thread->task = task;
    thread->name_index = (uint16_t)index_of_name(compact, name);
    thread->pid_size = (uint8_t)(probesd_encode_varint(thread->pid_bytes, pid) - thread->pid_bytes);
    note_thread(compact->seen, (int32_t)pid);
}
