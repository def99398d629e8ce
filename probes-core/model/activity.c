#include "model/activity.h"

void activity_widen(struct activity *activity, uint64_t time)
{
    uint64_t *buckets = activity->buckets;

    for (; time >> activity->shift >= ACTIVITY_BUCKETS; activity->shift++)
        for (size_t i = 0; i < ACTIVITY_BUCKETS; i++)
            buckets[i] = i < ACTIVITY_BUCKETS / 2 ? buckets[2 * i] + buckets[2 * i + 1] : 0;
}

void activity_add_long_span(struct activity *activity, uint64_t start, uint64_t end)
{
    activity_widen(activity, end);
    while (start < end) {
        const uint64_t last_of_bucket = start | ((UINT64_C(1) << activity->shift) - 1);
        const uint64_t next = MIN(end - 1, last_of_bucket) + 1;

        activity->buckets[start >> activity->shift] += next - start;
        start = next;
    }
}

void activity_divide(const struct activity *activity, uint64_t duration, double *parts,
                     size_t count)
{
    const double width = (double)(UINT64_C(1) << activity->shift);
    const double scale = (double)count / ((double)duration + 1);

    memset(parts, 0, count * sizeof *parts);
    for (size_t i = 0; i < ACTIVITY_BUCKETS; i++) {
        const double start = (double)i * width * scale;
        const double end = MIN((double)(i + 1) * width * scale, (double)count);

        for (size_t part = (size_t)MIN(start, (double)count); start < end && (double)part < end;
             part++)
            parts[part] += (double)activity->buckets[i] *
                           (MIN(end, (double)(part + 1)) - MAX(start, (double)part)) /
                           (end - start);
    }
}
