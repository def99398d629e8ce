/* What every thread and CPU did, kept so that it can be looked up in any order. */
#ifndef PROBESD_REPORTS_WHY_HISTORY_H
#define PROBESD_REPORTS_WHY_HISTORY_H

#include "model/call_site.h"
#include "model/timeline.h"
#include "reports/why/wake_sources.h"

struct interval {
    uint64_t start;
    uint64_t end;
};

static inline uint64_t length_of(struct interval interval)
{
    return interval.end - interval.start;
}

/* A stretch, as it was kept. */
struct past_stretch {
    struct interval time;
    enum thread_state state;
    bool is_uninterruptible;
    enum cause cause;                /* if blocked */
    struct thread *waker;            /* or NULL */
    uint32_t cpu;                    /* if runnable */
    const struct stack_facts *stack; /* never NULL; empty unless it is blocked and was sampled */
};

/* What is asked of a stack again and again. */
struct stack_facts {
    struct call_site site;
    bool is_page_fault;
    bool is_cached_write; /* it copies data into the page cache */
    bool is_contended;    /* it waits for a lock, or for room to write */
    bool is_polling;      /* it waits for whatever comes */
};

struct cpu_sample {
    uint64_t time;
    const struct trace_stack *stack;
};

struct disk_request {
    uint64_t time;
    uint64_t bytes;
    struct thread *thread;
};

/* A wait that passed a trigger's threshold. */
struct slow_wait {
    struct interval time;
    const char *trigger;
    int32_t key;
    int32_t thread; /* in which it began */
};

typedef struct history {
    Analysis *analysis;
    struct wake_sources *sources;
    GPtrArray *threads; /* by index; NULL for those without stretches */
    GPtrArray *cpus;
    GPtrArray *stacks;     /* struct stack_facts, by index, once they are asked for */
    GArray *disk_requests; /* in the order of time */
    GArray *slow_waits;
    bool has_cpu_samples;
    bool has_block_samples;
    struct timeline_cache cache;
    guint latest_block; /* where the last search of a thread's samples ended */
} History;

/* Subscribes. The rest is for when the analysis has run. */
History *history_new(Analysis *analysis);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* From its first stretch to its last; empty without any. */
struct interval history_life(const History *history, const struct thread *thread);
/* The stretch that has `time`. One before the thread was made is blocked by its creator. */
struct past_stretch history_at(History *history, const struct thread *thread, uint64_t time);
/* Who had the CPU at `time`, or NULL; and until when. */
struct thread *history_running(History *history, uint32_t cpu, uint64_t time, uint64_t *until);
/* Its struct cpu_sample in the order of time, or NULL. */
GArray *history_samples(const History *history, const struct thread *thread);
/* `stack` may be NULL. */
const struct stack_facts *history_stack(History *history, const struct trace_stack *stack);

#endif
