#include "model/latencies.h"

void latencies_init(struct latencies *latencies, size_t most_kept)
{
    *latencies = (struct latencies){.worst = g_array_new(false, false, sizeof(struct wakeup)),
                                    .most_kept = most_kept};
}

void latencies_clear(struct latencies *latencies)
{
    g_array_unref(latencies->worst);
}

static int compare_latencies(const void *left, const void *right)
{
    const uint64_t first = ((const struct wakeup *)left)->latency;
    const uint64_t second = ((const struct wakeup *)right)->latency;

    return (first < second) - (first > second);
}

void latencies_finish(struct latencies *latencies)
{
    GArray *worst = latencies->worst;

    g_array_sort(worst, compare_latencies);
    if (worst->len < latencies->most_kept)
        return;
    g_array_set_size(worst, (guint)latencies->most_kept);
    latencies->least_kept = g_array_index(worst, struct wakeup, worst->len - 1).latency + 1;
}

void latencies_keep(struct latencies *latencies, const struct wakeup *wakeup)
{
    g_array_append_vals(latencies->worst, wakeup, 1);
    if (latencies->worst->len / 2 >= latencies->most_kept)
        latencies_finish(latencies);
}
