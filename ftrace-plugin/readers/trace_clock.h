/* The clock that stamps an instance's events. */
#ifndef PROBESD_FTRACE_READERS_TRACE_CLOCK_H
#define PROBESD_FTRACE_READERS_TRACE_CLOCK_H

#include "encode/encoder.h"

#include <time.h>

struct trace_clock {
    const char *name;
    uint32_t perfetto_id;
    bool is_posix;
    clockid_t posix_id;
};

/* The instance's current clock. Fails if Perfetto cannot place its times. */
const struct trace_clock *trace_clock_of(int instance, GError **error);
/* No earlier than any event that `cpu` has recorded; or 0 if the kernel cannot be asked. */
uint64_t trace_clock_now(const struct trace_clock *clock, int instance, int cpu);
struct clock_link trace_clock_link(const struct trace_clock *clock, int instance, int cpu);

#endif
