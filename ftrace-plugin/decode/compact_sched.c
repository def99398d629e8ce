#include "decode/compact_sched.h"

#include "trace_fields.h"

enum {
    /* The odd extra keeps the ends of the columns out of each other's cache sets. */
    COLUMN_CAPACITY = COMPACT_ROWS * PROBESD_MAX_VARINT_SIZE + 320,
    NAMES_CAPACITY = COMPACT_ROWS * (2 + THREAD_NAME_SIZE),
    FIELD_FRAMING = PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE,
    LARGEST_ROW = 10 + 10 + 5 + 5 + 2 + 2 + THREAD_NAME_SIZE,
};

G_STATIC_ASSERT((size_t)COMPACT_ROWS *LARGEST_ROW < PROBESD_MAX_PACKET_SIZE);
G_STATIC_ASSERT(COMPACT_ROWS < 1 << 14); /* so that a name's index is two bytes at most */

static const uint32_t column_fields[COLUMN_COUNT] = {
    [SWITCH_TIME] = COMPACT_SWITCH_TIME,
    [SWITCH_PREV_STATE] = COMPACT_SWITCH_PREV_STATE,
    [SWITCH_NEXT_PID] = COMPACT_SWITCH_NEXT_PID,
    [SWITCH_NEXT_PRIO] = COMPACT_SWITCH_NEXT_PRIO,
    [SWITCH_NEXT_NAME] = COMPACT_SWITCH_NEXT_NAME,
    [WAKING_TIME] = COMPACT_WAKING_TIME,
    [WAKING_PID] = COMPACT_WAKING_PID,
    [WAKING_TARGET_CPU] = COMPACT_WAKING_TARGET_CPU,
    [WAKING_PRIO] = COMPACT_WAKING_PRIO,
    [WAKING_NAME] = COMPACT_WAKING_NAME,
    [WAKING_FLAGS] = COMPACT_WAKING_FLAGS,
};

struct compact_sched *compact_sched_new(void)
{
    struct compact_sched *compact = g_new(struct compact_sched, 1);

    compact->names = g_malloc(NAMES_CAPACITY + (size_t)COLUMN_COUNT * COLUMN_CAPACITY);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        compact->starts[i] = compact->names + NAMES_CAPACITY + i * COLUMN_CAPACITY;
    compact->running_pid = -1;
    compact->running_prio = 0;
    compact->has_switched = false;
    compact_sched_empty(compact);
    return compact;
}

void compact_sched_free(struct compact_sched *compact)
{
    g_free(compact->names);
    g_free(compact);
}

void compact_sched_empty(struct compact_sched *compact)
{
    memcpy(compact->ends, compact->starts, sizeof compact->ends);
    memset(compact->threads, 0, sizeof compact->threads);
    memset(compact->cached_names, 0, sizeof compact->cached_names);
    compact->names_end = compact->names;
    compact->switch_time = compact->waking_time = 0;
    compact->rows = compact->name_count = 0;
}

size_t compact_sched_size(const struct compact_sched *compact)
{
    size_t size = FIELD_FRAMING + (size_t)(compact->names_end - compact->names);

    for (size_t i = 0; i < COLUMN_COUNT; i++)
        size += FIELD_FRAMING + (size_t)(compact->ends[i] - compact->starts[i]);
    return size;
}

void compact_sched_put(const struct compact_sched *compact, struct probesd_writer *writer)
{
    uint8_t *message = probesd_begin_nested(writer, BUNDLE_COMPACT_SCHED);

    writer->cursor =
        mempcpy(writer->cursor, compact->names, (size_t)(compact->names_end - compact->names));
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (compact->ends[i] > compact->starts[i])
            probesd_put_bytes(writer, column_fields[i], compact->starts[i],
                              (size_t)(compact->ends[i] - compact->starts[i]));
    probesd_end_nested(writer, message);
}

/* A name that has fallen out of the cache is simply added again. */
static uint32_t index_of_name(struct compact_sched *compact, const uint8_t *name)
{
    const uint64_t hash =
        fold_product(load64(name) ^ 0x9e3779b97f4a7c15, load64(name + 8) ^ 0xc2b2ae3d27d4eb4f);
    struct cached_name *cached = &compact->cached_names[hash % CACHED_NAMES];

    if (!cached->number || memcmp(cached->name, name, THREAD_NAME_SIZE) != 0) {
        const size_t length = strnlen((const char *)name, THREAD_NAME_SIZE);
        uint8_t *at = probesd_encode_tag(compact->names_end, COMPACT_NAME, PROBESD_WIRE_BYTES);

        compact->names_end = mempcpy(probesd_encode_varint(at, length), name, length);
        memcpy(cached->name, name, THREAD_NAME_SIZE);
        cached->number = ++compact->name_count;
    }
    return cached->number - 1;
}

void compact_sched_cache_thread(struct compact_sched *compact, struct cached_thread *thread,
                                uint32_t pid, const uint8_t *name)
{
    uint8_t bytes[PROBESD_MAX_VARINT_SIZE] = {0};

    memcpy(thread->name, name, THREAD_NAME_SIZE);
    thread->pid = pid;
    thread->name_index_size =
        (uint8_t)(probesd_encode_varint(bytes, index_of_name(compact, name)) - bytes);
    thread->name_index = load16(bytes);
    thread->pid_size = (uint8_t)(probesd_encode_varint(bytes, pid) - bytes);
    thread->pid_bytes = load64(bytes);
}
