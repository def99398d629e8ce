#ifndef PROBESD_LIB_CLOCK_H
#define PROBESD_LIB_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The time on a trace's timeline. */
static inline uint64_t trace_time(void)
{
    return clock_ns(CLOCK_BOOTTIME);
}

#endif
