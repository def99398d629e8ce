/* A bundle of one CPU's events, as it lies in the trace. */
#ifndef PROBESD_READER_BUNDLE_H
#define PROBESD_READER_BUNDLE_H

#include "reader/wire.h"

struct bundle {
    uint32_t cpu;
    bool follows_loss;
    uint64_t previous_end;
    uint32_t clock; /* a CLOCK_ID_ */
    bool has_clock_pair;
    uint64_t ftrace_time;
    uint64_t boot_time;
    /* Each of these three begins at the first field of its kind, and has other fields too. */
    struct wire events;
    struct wire exact_switches;
    struct wire descriptors; /* and types */
    struct wire columns;
    uint32_t first_run_size; /* of the events that follow the first without another field between */
};

/* Without parsing the rest. MAX_CPUS stands for any that is too large. */
uint32_t bundle_cpu(struct wire bytes);
/* `first_run_size` is that of an earlier parse, which saves stepping over the events; or 0. */
bool bundle_parse(struct wire bytes, uint32_t first_run_size, struct bundle *bundle);
/* By the bundle's own clock, or NO_TIME. */
uint64_t bundle_first_event_time(const struct bundle *bundle);
uint64_t bundle_first_row_time(const struct bundle *bundle);

#endif
