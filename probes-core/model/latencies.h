/* The times from wakings to the switches that ran the threads. */
#ifndef PROBESD_MODEL_LATENCIES_H
#define PROBESD_MODEL_LATENCIES_H

#include "model/threads.h"

enum {
    /* The first is below 1 us, and each of the others is twice as wide as the one before. */
    LATENCY_BUCKETS = 56
};

struct wakeup {
    uint64_t woken_at;
    uint64_t latency;
    uint32_t cpu; /* where it ran in the end */
    bool is_doubtful;
    struct thread_identity thread;
    struct thread_identity waker;
    struct thread_identity predecessor; /* which had the CPU until then */
};

struct latencies {
    uint64_t count;
    uint64_t total;
    uint64_t histogram[LATENCY_BUCKETS];
    GArray *worst; /* struct wakeup; the worst first, after latencies_finish */
    size_t most_kept;
    uint64_t least_kept;
};

void latencies_init(struct latencies *latencies, size_t most_kept);
void latencies_clear(struct latencies *latencies);

/* Returns whether it may be among the worst, in which case the caller goes on to keep it. */
static inline bool latencies_count(struct latencies *latencies, uint64_t latency)
{
    const uint64_t microseconds = latency / 1000;

    latencies->count++;
    latencies->total += latency;
    latencies->histogram[63 - __builtin_clzll(2 * microseconds + 1)]++;
    return latency >= latencies->least_kept;
}

void latencies_keep(struct latencies *latencies, const struct wakeup *wakeup);
void latencies_finish(struct latencies *latencies);

/* The least latency that falls in a bucket. */
static inline uint64_t latency_bucket_start(size_t bucket)
{
    return bucket ? UINT64_C(1000) << (bucket - 1) : 0;
}

#endif
