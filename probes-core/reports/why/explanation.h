/* Splits some of a thread's time into its parts, and follows the large ones to other threads. */
#ifndef PROBESD_REPORTS_WHY_EXPLANATION_H
#define PROBESD_REPORTS_WHY_EXPLANATION_H

#include "reports/why/history.h"

enum {
    STATE_COUNT = STATE_BLOCKED + 1
};

struct part {
    enum thread_state state;
    enum cause cause;
    struct call_site site;
    /* The waker, the creator, the thread that had the CPU, or the one that loaded the disk. NULL in
     * the part that gathers a state's small ones. */
    struct thread *other;
    bool is_rest;
    uint64_t time; /* that of a running part is its share of the samples */
    uint64_t count;
    uint64_t disk_bytes;      /* that `other` asked for */
    struct thread *writer;    /* if `other` is the kernel's and writes back what this one cached */
    GArray *intervals;        /* while it is being worked out */
    struct explanation *next; /* what `other` did meanwhile, or NULL */
};

/* The parts add up to the states' times, and those to the whole. */
typedef struct explanation {
    struct thread *thread;
    uint64_t time;
    uint64_t by_state[STATE_COUNT];
    /* Of the runnable time, that which followed many short waits for the disk. It would not be
     * there without them, so it counts with them when states are ranked. */
    uint64_t wait_after_disk;
    GPtrArray *parts; /* the largest state's first, and the largest first within a state */
} Explanation;

Explanation *explain(History *history, struct thread *thread, struct interval time);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)

/* NULL if it explains no time. */
static inline const struct part *main_part(const Explanation *explanation)
{
    return explanation->parts->len ? explanation->parts->pdata[0] : NULL;
}

#endif
