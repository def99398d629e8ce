/* Runs the merge of a file on a thread of its own, a bounded way ahead of the reader's user. */
#ifndef PROBESD_READER_READ_AHEAD_H
#define PROBESD_READER_READ_AHEAD_H

#include "reader/merge.h"

enum {
    /* A list's memory was last used by the other CPU. Each list has this much room to spare. */
    PREFETCH_DISTANCE = 2048
};

struct read_ahead;

struct queued_event {
    const struct queued_event *next;
    struct kernel_event event;
};

static inline void prefetch_after(const struct queued_event *queued)
{
    for (size_t line = 1; line <= 3; line++)
        __builtin_prefetch((const char *)queued + PREFETCH_DISTANCE - 64 * line);
}

/* The merge is the thread's until read_ahead_stop. Returns NULL if there is no second CPU, or no
 * thread can be made. */
struct read_ahead *read_ahead_start(struct merge *merge);
void read_ahead_stop(struct read_ahead *ahead);

/* Waits for the next list of events, which lasts until the next call. Returns NULL at the end. */
const struct queued_event *read_ahead_take(struct read_ahead *ahead);

#endif
