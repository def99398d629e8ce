#ifndef PROBESD_PERF_OPTIONS_H
#define PROBESD_PERF_OPTIONS_H

#include <probesd/options.h>

enum {
    MAX_FOLLOWERS = 15
};

/* Perfetto's numbers. */
enum user_frames {
    UNWIND_SKIP = 1,
    UNWIND_DWARF = 2,
    UNWIND_FRAME_POINTER = 3,
    UNWIND_KERNEL_FRAME_POINTER = 4,
};

enum event_modifier {
    COUNT_USERSPACE = 1,
    COUNT_KERNEL = 2,
    COUNT_HYPERVISOR = 3,
};

/* Perfetto numbers the kernel's software events from 1, and its hardware events from 10. */
enum counter {
    COUNTER_CPU_CLOCK = 1,
    COUNTER_PAGE_FAULTS = 2,
    COUNTER_TASK_CLOCK = 3,
    COUNTER_CPU_CYCLES = 10,
    COUNTER_DUMMY = 20,
};

extern const struct probesd_option *const perf_options[];

#endif
