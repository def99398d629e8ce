#include "reader/columns.h"

enum {
    MAX_NAMES = 1 << 16
};

static bool find_first_time(struct rows *rows)
{
    if (wire_take_varint(&rows->times, &rows->time))
        return true;
    rows->time = NO_TIME;
    return rows->pids.at == rows->pids.end;
}

bool columns_open(struct columns *columns, struct wire bytes)
{
    struct rows *switches = &columns->switches;
    struct rows *wakings = &columns->wakings;
    struct wire *const by_number[] = {
        [COMPACT_SCHED_SWITCH_TIMESTAMP] = &switches->times,
        [COMPACT_SCHED_SWITCH_PREV_STATE] = &switches->details,
        [COMPACT_SCHED_SWITCH_NEXT_PID] = &switches->pids,
        [COMPACT_SCHED_SWITCH_NEXT_PRIO] = &switches->priorities,
        [COMPACT_SCHED_SWITCH_NEXT_COMM_INDEX] = &switches->names,
        [COMPACT_SCHED_WAKING_TIMESTAMP] = &wakings->times,
        [COMPACT_SCHED_WAKING_PID] = &wakings->pids,
        [COMPACT_SCHED_WAKING_TARGET_CPU] = &wakings->details,
        [COMPACT_SCHED_WAKING_PRIO] = &wakings->priorities,
        [COMPACT_SCHED_WAKING_COMM_INDEX] = &wakings->names,
        [COMPACT_SCHED_WAKING_COMMON_FLAGS] = &wakings->flags,
    };
    struct wire_field field;

    *switches = *wakings = (struct rows){0};
    if (columns->names)
        g_array_set_size(columns->names, 0);
    while (wire_next(&bytes, &field)) {
        const uint64_t number = field.tag >> 3;

        if (number < G_N_ELEMENTS(by_number) && by_number[number])
            *by_number[number] = field.bytes;
        else if (field.tag == BYTES_TAG(COMPACT_SCHED_INTERN_TABLE) && columns->names &&
                 columns->names->len < MAX_NAMES)
            g_array_append_val(columns->names, field.bytes);
    }
    const bool has_sound_switches = find_first_time(switches);
    return find_first_time(wakings) && has_sound_switches && bytes.at == bytes.end;
}

uint64_t rows_abandon(struct rows *rows)
{
    uint64_t count = 1;

    for (uint64_t step; wire_take_varint(&rows->times, &step);)
        count++;
    rows->time = NO_TIME;
    return count;
}
