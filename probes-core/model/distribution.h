/* The count, total and percentiles of some values, in memory that does not grow with their number.
 */
#ifndef PROBESD_MODEL_DISTRIBUTION_H
#define PROBESD_MODEL_DISTRIBUTION_H

#include <glib.h>
#include <stdint.h>

enum {
    /* Each power of two is divided into 2^this buckets, so a percentile is right to 1%. */
    DISTRIBUTION_PRECISION = 6,
    /* Up to this many values are kept as they are. */
    EXACT_VALUES = 32,
};

/* It starts zeroed. */
struct distribution {
    uint64_t count;
    uint64_t total;
    uint64_t max;
    double sum_of_squares;
    uint64_t *slots; /* the values while they are few, and then the counts of buckets */
    uint32_t first_bucket;
    uint32_t bucket_count; /* 0 while `slots` has values */
};

void distribution_clear(struct distribution *distribution);
void distribution_place_slowly(struct distribution *distribution, uint64_t value);

static inline uint32_t bucket_of(uint64_t value)
{
    const uint32_t shift = (uint32_t)(63 - DISTRIBUTION_PRECISION -
                                      __builtin_clzll(value | 1 << DISTRIBUTION_PRECISION));

    return (shift << DISTRIBUTION_PRECISION) + (uint32_t)(value >> shift);
}

/* For a distribution that will not be asked for percentiles. */
static inline void distribution_sum(struct distribution *distribution, uint64_t value)
{
    distribution->count++;
    distribution->total += value;
    distribution->max = MAX(distribution->max, value);
    distribution->sum_of_squares += (double)value * (double)value;
}

static inline void distribution_add(struct distribution *distribution, uint64_t value)
{
    const uint32_t slot = bucket_of(value) - distribution->first_bucket;

    if (G_LIKELY(slot < distribution->bucket_count))
        distribution->slots[slot]++;
    else
        distribution_place_slowly(distribution, value);
    distribution_sum(distribution, value);
}

void distribution_merge(struct distribution *into, const struct distribution *from);
/* The least value that `percent` of them do not exceed. */
uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent);

#endif
