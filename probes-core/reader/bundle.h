/* A bundle of one CPU's events, as it lies in the file. */
#ifndef PROBESD_READER_BUNDLE_H
#define PROBESD_READER_BUNDLE_H

#include "reader/wire.h"

#define NO_TIME UINT64_MAX

enum {
    MAX_CPUS = 8192
};

/* The fields that others walk over. */
enum {
    IN_BUNDLE_EVENT = BYTES_TAG(2),
    IN_BUNDLE_DESCRIPTOR = BYTES_TAG(11),
    IN_BUNDLE_EXACT_SWITCH = BYTES_TAG(2045),
    IN_BUNDLE_SUPPLEMENT_DESCRIPTOR = BYTES_TAG(2046),
    IN_BUNDLE_SUPPLEMENT = BYTES_TAG(2047),
};

struct ftrace_clock {
    uint32_t id; /* 0 for the boot clock */
    bool has_pair;
    uint64_t ftrace_time;
    uint64_t boot_time;
};

struct bundle {
    uint32_t cpu;
    bool follows_loss;
    uint64_t previous_end;
    struct ftrace_clock clock;
    /* Each of these three begins at the first field of its kind, and has other fields too. */
    struct wire events;
    struct wire exact_switches;
    struct wire descriptors;
    struct wire columns;

    /* For the caller to set. */
    GBytes *storage;
    GHashTable *symbols;  /* id to name; may be NULL */
    uint64_t clock_shift; /* added to each time */
};

/* Without parsing the rest. */
uint32_t bundle_cpu(struct wire bytes);
bool bundle_parse(struct wire bytes, struct bundle *bundle);
/* By the bundle's own clock, or NO_TIME. */
uint64_t bundle_first_event_time(const struct bundle *bundle);
uint64_t bundle_first_row_time(const struct bundle *bundle);

#endif
