/* Reads the rows of compact_sched. */
#ifndef PROBESD_READER_COLUMNS_H
#define PROBESD_READER_COLUMNS_H

#include "reader/record.h"

struct rows {
    uint64_t time; /* of the next, or NO_TIME */
    struct wire times;
    struct wire pids;
    struct wire priorities;
    struct wire names;
    struct wire details;
    struct wire flags; /* of wakings; may be absent */
};

struct columns {
    struct rows switches;
    struct rows wakings;
    GArray *names; /* struct wire; the caller's, or NULL if it wants only the first times */
};

struct row {
    uint64_t pid;
    uint64_t priority;
    uint64_t detail; /* a switch's prev_state, or a waking's target_cpu */
    struct wire name;
};

bool columns_open(struct columns *columns, struct wire bytes);
/* Gives up the rows that are left, and returns how many they were. */
uint64_t rows_abandon(struct rows *rows);

/* Fails if the columns differ in length or a name is missing. */
WIRE_INLINE bool rows_take(struct rows *rows, const GArray *names, struct row *row)
{
    uint64_t name;
    uint64_t step;

    if (!wire_take_varint(&rows->pids, &row->pid) ||
        !wire_take_varint(&rows->priorities, &row->priority) ||
        !wire_take_varint(&rows->details, &row->detail) || !wire_take_varint(&rows->names, &name) ||
        name >= names->len)
        return false;
    row->name = g_array_index(names, struct wire, name);
    if (G_LIKELY(wire_take_varint(&rows->times, &step))) {
        rows->time += step;
        return true;
    }
    rows->time = NO_TIME;
    return rows->pids.at == rows->pids.end;
}

#endif
