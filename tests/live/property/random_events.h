/* Makes up kinds of event and records of them, and keeps what a trace must say of each. */
#ifndef PROBESD_TESTS_PROPERTY_RANDOM_EVENTS_H
#define PROBESD_TESTS_PROPERTY_RANDOM_EVENTS_H

#include "support/fake_snapshot.h"

struct known_value {
    char *name;
    char *text; /* NULL for a number */
    uint64_t number;
    bool is_signed;
};

struct known_event {
    char *name; /* without its group */
    uint64_t time;
    int cpu;
    int32_t pid;
    GArray *values;
};

/* Returns the events by time. No two have the same. */
GPtrArray *record_random_events(FakeSnapshot *snapshot, GRand *random);

#endif
