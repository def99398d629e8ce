#include "reader/columns.h"

enum {
    INTERN_TABLE = 5,
    MAX_NAMES = 1 << 16,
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
        [1] = &switches->times,      [2] = &switches->details, [3] = &switches->pids,
        [4] = &switches->priorities, [6] = &switches->names,   [7] = &wakings->times,
        [8] = &wakings->pids,        [9] = &wakings->details,  [10] = &wakings->priorities,
        [11] = &wakings->names};
    struct wire_field field;

    *switches = *wakings = (struct rows){0};
    if (columns->names)
        g_array_set_size(columns->names, 0);
    while (wire_next(&bytes, &field)) {
        const uint64_t number = field.tag >> 3;

        if (number < G_N_ELEMENTS(by_number) && by_number[number])
            *by_number[number] = field.bytes;
        else if (field.tag == BYTES_TAG(INTERN_TABLE) && columns->names &&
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
