#ifndef PROBESD_LIB_CLOCK_H
#define PROBESD_LIB_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* As this process sees it, which is what deadlines need. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* How far the process's time namespace puts a clock ahead of the kernel's. */
int64_t time_namespace_offset(clockid_t clock);

/* As the kernel sees it, which is how it stamps events. */
static inline uint64_t kernel_clock_ns(clockid_t clock)
{
    return clock_ns(clock) - (uint64_t)time_namespace_offset(clock);
}

/* The time on a trace's timeline. */
static inline uint64_t trace_time(void)
{
    return kernel_clock_ns(CLOCK_BOOTTIME);
}

/* Boot time is the monotonic clock plus the time spent suspended. `*suspended` starts at 0, and
 * changes only for a suspend. */
void update_suspended_time(uint64_t *suspended);

#endif
