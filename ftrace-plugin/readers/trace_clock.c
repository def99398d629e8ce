#include "readers/trace_clock.h"

#include "lib/clock.h"
#include "lib/files.h"
#include "tracefs/cpu_stats.h"

#define STATS_RESOLUTION_NS 1000

static const struct trace_clock clocks[] = {
    {"[boot]", 0, true, CLOCK_BOOTTIME},
    {"[global]", 2, false, 0},
    {"[local]", 3, false, 0},
    {"[mono_raw]", 4, true, CLOCK_MONOTONIC_RAW},
};

const struct trace_clock *trace_clock_of(int instance, GError **error)
{
    g_autofree char *list = file_read(instance, "trace_clock");

    if (!list) {
        fail(error, EIO, "cannot read trace_clock in tracefs: %s", g_strerror(errno));
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++)
        if (strstr(list, clocks[i].name))
            return &clocks[i];
    fail(error, EINVAL,
         "Perfetto cannot place the times of this buffer's trace_clock; it takes boot, global, "
         "local or mono_raw");
    return NULL;
}

uint64_t trace_clock_now(const struct trace_clock *clock, int instance, int cpu)
{
    struct cpu_stats stats;

    if (clock->is_posix)
        return kernel_clock_ns(clock->posix_id);
    if (!cpu_stats_read(instance, cpu, &stats))
        return 0;
    return (uint64_t)(stats.now_seconds * (double)NS_PER_SECOND) + STATS_RESOLUTION_NS;
}

struct clock_link trace_clock_link(const struct trace_clock *clock, int instance, int cpu)
{
    if (!clock->perfetto_id)
        return (struct clock_link){0};
    const uint64_t before = kernel_clock_ns(CLOCK_BOOTTIME);
    const uint64_t now = trace_clock_now(clock, instance, cpu);
    return (struct clock_link){clock->perfetto_id, now,
                               before + (kernel_clock_ns(CLOCK_BOOTTIME) - before) / 2,
                               !clock->is_posix};
}
