/* An amount over time, in a fixed number of buckets that widen as the trace goes on. */
#ifndef PROBESD_MODEL_ACTIVITY_H
#define PROBESD_MODEL_ACTIVITY_H

#include <glib.h>
#include <stdint.h>

enum {
    ACTIVITY_BUCKETS = 1024
};

/* It starts zeroed. Times count from the start of the trace. */
struct activity {
    unsigned shift; /* a bucket is 2^shift ns wide */
    uint64_t buckets[ACTIVITY_BUCKETS];
};

void activity_widen(struct activity *activity, uint64_t time);
void activity_add_long_span(struct activity *activity, uint64_t start, uint64_t end);

static inline void activity_count(struct activity *activity, uint64_t time)
{
    if (G_UNLIKELY(time >> activity->shift >= ACTIVITY_BUCKETS))
        activity_widen(activity, time);
    activity->buckets[time >> activity->shift]++;
}

/* Adds to each bucket the time that it shares with the span. */
static inline void activity_add_span(struct activity *activity, uint64_t start, uint64_t end)
{
    const uint64_t bucket = end >> activity->shift;

    if (G_LIKELY(start >> activity->shift == bucket && bucket < ACTIVITY_BUCKETS))
        activity->buckets[bucket] += end - start;
    else
        activity_add_long_span(activity, start, end);
}

/* Shares the amounts out among `count` equal parts of `duration`. */
void activity_divide(const struct activity *activity, uint64_t duration, double *parts,
                     size_t count);

#endif
