/* A kernel event whose fields are not decoded yet, since many readers only count or skip it. */
#ifndef PROBESD_READER_RAW_EVENT_H
#define PROBESD_READER_RAW_EVENT_H

#include "reader/layouts.h"

/* What an event with a role says. */
struct task_change {
    int32_t pid; /* of the thread that is switched to, woken, made, renamed or freed */
    int32_t priority;
    struct wire name;
    uint64_t detail; /* prev_state, clone_flags, or a compact waking's target_cpu */
    int32_t previous_pid;
    int32_t previous_priority; /* only in a compact switch */
    struct wire previous_name;
};

struct raw_event {
    uint64_t time;
    uint32_t cpu;
    int32_t pid;
    struct layout *layout; /* NULL marks the end of a gap, in which events were lost */
    uint64_t gap_start;    /* 0 if no event came before it */
    bool is_row;           /* of compact_sched, perhaps with an exact copy as its payload */
    struct wire payload;
    struct wire supplement;
    GHashTable *symbols;
    struct task_change task;
};

#endif
