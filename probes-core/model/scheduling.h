/* The thread model: turns switches and wakings into the stretches of each thread's time. What the
 * trace cannot show, because of a filter, a loss or a missing switch, is STATE_UNKNOWN. */
#ifndef PROBESD_MODEL_SCHEDULING_H
#define PROBESD_MODEL_SCHEDULING_H

#include "model/threads.h"

enum thread_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_RUNNABLE,
    STATE_BLOCKED,
};

enum context {
    CONTEXT_THREAD,
    CONTEXT_SOFTIRQ,
    CONTEXT_HARDIRQ,
};

struct waking {
    /* NULL if it is not known. In an interrupt, the thread that happened to be running. */
    struct thread *waker;
    uint32_t cpu;
    enum context context;
};

/* A thread's stretches follow each other without holes. A thread that a filter did not follow has
 * none. The idle thread has only running ones, on every CPU at once. */
struct stretch {
    struct thread *thread;
    enum thread_state state;
    uint64_t start;
    uint64_t end;
    bool is_whole;           /* the trace has both of its ends */
    bool is_uninterruptible; /* if blocked */
    bool is_woken; /* a waking ends it if it is blocked, and begins it if it is runnable */
    struct waking waking;
    uint32_t cpu;               /* where it runs or, if runnable, where it runs next */
    struct thread *predecessor; /* if runnable: which had that CPU until the end; or NULL */
};

typedef void stretch_fn(void *data, const struct stretch *stretch);

struct scheduling;

/* `take` gets each stretch when it ends; at a switch, the one that was running comes first. */
struct scheduling *scheduling_new(struct threads *threads, stretch_fn *take, void *data);
void scheduling_free(struct scheduling *scheduling);

/* For events that have a role. `thread` is what threads_note gave. */
void scheduling_add(struct scheduling *scheduling, const struct kernel_event *event,
                    struct thread *thread);
/* For other events. Their thread is running, which mends the state after a missing switch. */
void scheduling_note_running(struct scheduling *scheduling, const struct kernel_event *event);
void scheduling_begin_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time);
void scheduling_end_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time);
/* Ends the open stretches at `time`. They go on from there if more events are added. */
void scheduling_cut(struct scheduling *scheduling, uint64_t time);

struct scheduling_coverage {
    uint64_t from; /* of the first event that counts; NO_TIME before it */
    bool has_switches;
    bool has_wakings; /* sched_waking */
    bool has_wakeups; /* sched_wakeup, which stands in for it */
};

const struct scheduling_coverage *scheduling_coverage(const struct scheduling *scheduling);

#endif
