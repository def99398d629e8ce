#include "reader/clocks.h"

#include <stdbool.h>

struct reading {
    uint64_t time;
    uint64_t boot_time;
};

struct clock_readings {
    uint64_t key;
    GArray *readings;
    bool is_sorted;
};

static void free_clock(void *clock)
{
    g_array_unref(((struct clock_readings *)clock)->readings);
    g_free(clock);
}

GHashTable *clock_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_clock);
}

struct clock_readings *clock_table_find(GHashTable *table, uint32_t id, uint32_t sequence)
{
    const uint64_t key = id < CLOCK_ID_SEQUENCE ? id : (uint64_t)id << 32 | sequence;

    if (!id || id == CLOCK_ID_BOOT)
        return NULL;
    struct clock_readings *clock = g_hash_table_lookup(table, &key);
    if (!clock) {
        clock = g_new(struct clock_readings, 1);
        *clock =
            (struct clock_readings){key, g_array_new(false, false, sizeof(struct reading)), true};
        g_hash_table_insert(table, &clock->key, clock);
    }
    return clock;
}

void clock_add_reading(struct clock_readings *clock, uint64_t time, uint64_t boot_time)
{
    GArray *readings = clock->readings;

    if (readings->len) {
        const uint64_t last = g_array_index(readings, struct reading, readings->len - 1).time;

        if (time == last)
            return;
        clock->is_sorted &= time > last;
    }
    g_array_append_vals(readings, &(struct reading){time, boot_time}, 1);
}

static int compare_readings(const void *left, const void *right)
{
    const uint64_t first = ((const struct reading *)left)->time;
    const uint64_t second = ((const struct reading *)right)->time;

    return (first > second) - (first < second);
}

struct clock_span clock_span_at(struct clock_readings *clock, uint64_t time)
{
    guint low = 0;

    if (!clock || !clock->readings->len)
        return (struct clock_span){.length = UINT64_MAX, .later_from = UINT64_MAX};
    if (!clock->is_sorted)
        g_array_sort(clock->readings, compare_readings);
    clock->is_sorted = true;
    const struct reading *readings = (void *)clock->readings->data;
    for (guint high = clock->readings->len; high - low > 1;) {
        const guint middle = (low + high) / 2;

        *(readings[middle].time <= time ? &low : &high) = middle;
    }
    const uint64_t start = low ? readings[low].time : 0;
    const struct reading next = low + 1 < clock->readings->len
                                    ? readings[low + 1]
                                    : (struct reading){UINT64_MAX, UINT64_MAX};
    return (struct clock_span){start, next.time - start,
                               readings[low].boot_time - readings[low].time, next.boot_time};
}

uint64_t clock_convert(struct clock_readings *clock, uint64_t time)
{
    return MIN(time + clock_span_at(clock, time).shift, INT64_MAX);
}

uint64_t clock_earliest_from(struct clock_readings *clock, uint64_t time)
{
    const struct clock_span span = clock_span_at(clock, time);

    return MIN(MIN(time + span.shift, span.later_from), INT64_MAX);
}
