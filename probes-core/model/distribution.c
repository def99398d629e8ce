#include "model/distribution.h"

#include <stdlib.h>

enum {
    BUCKETS_PER_POWER = 1 << DISTRIBUTION_PRECISION
};

void distribution_clear(struct distribution *distribution)
{
    g_free(distribution->slots);
    *distribution = (struct distribution){0};
}

static uint64_t middle_of(uint32_t bucket)
{
    const uint32_t shift = MAX(bucket / BUCKETS_PER_POWER, 1) - 1;

    return ((uint64_t)(bucket - shift * BUCKETS_PER_POWER) << shift) + (UINT64_C(1) << shift) / 2;
}

static void count_in_bucket(struct distribution *distribution, uint32_t bucket, uint64_t count)
{
    const uint32_t had = distribution->bucket_count;

    if (bucket - distribution->first_bucket >= had) {
        const uint32_t power = bucket - bucket % BUCKETS_PER_POWER;
        const uint32_t old_first = had ? distribution->first_bucket : power;
        const uint32_t first = MIN(power, old_first);
        const uint32_t size = MAX(power + BUCKETS_PER_POWER, old_first + had) - first;
        uint64_t *slots = g_new0(uint64_t, size);

        if (had)
            memcpy(slots + old_first - first, distribution->slots, had * sizeof *slots);
        g_free(distribution->slots);
        distribution->slots = slots;
        distribution->first_bucket = first;
        distribution->bucket_count = size;
    }
    distribution->slots[bucket - distribution->first_bucket] += count;
}

static void change_to_buckets(struct distribution *distribution)
{
    if (distribution->bucket_count)
        return;
    g_autofree uint64_t *values = g_steal_pointer(&distribution->slots);
    for (uint64_t i = 0; i < distribution->count; i++)
        count_in_bucket(distribution, bucket_of(values[i]), 1);
}

void distribution_place_slowly(struct distribution *distribution, uint64_t value)
{
    if (distribution->count < EXACT_VALUES && !distribution->bucket_count) {
        distribution->slots = g_renew(uint64_t, distribution->slots, distribution->count + 1);
        distribution->slots[distribution->count] = value;
    } else {
        change_to_buckets(distribution);
        count_in_bucket(distribution, bucket_of(value), 1);
    }
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
    if (from->slots && !from->bucket_count) {
        for (uint64_t i = 0; i < from->count; i++)
            distribution_add(into, from->slots[i]);
        return;
    }
    if (from->slots)
        change_to_buckets(into);
    for (uint32_t i = 0; from->slots && i < from->bucket_count; i++)
        if (from->slots[i])
            count_in_bucket(into, from->first_bucket + i, from->slots[i]);
    into->count += from->count;
    into->total += from->total;
    into->max = MAX(into->max, from->max);
    into->sum_of_squares += from->sum_of_squares;
}

static int compare_values(const void *left, const void *right)
{
    const uint64_t first = *(const uint64_t *)left;
    const uint64_t second = *(const uint64_t *)right;

    return (first > second) - (first < second);
}

uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent)
{
    const uint64_t rank = MAX((distribution->count * percent + 99) / 100, 1);
    uint64_t below = 0;

    if (rank >= distribution->count)
        return distribution->max;
    if (!distribution->bucket_count) {
        uint64_t values[EXACT_VALUES];

        memcpy(values, distribution->slots, distribution->count * sizeof *values);
        qsort(values, distribution->count, sizeof *values, compare_values);
        return values[rank - 1];
    }
    uint32_t slot = 0;
    while ((below += distribution->slots[slot]) < rank)
        slot++;
    return MIN(middle_of(distribution->first_bucket + slot), distribution->max);
}
