/* Writes, flushes, starts and stops in a random order, with several sessions in this process. Two
 * streams of numbers are written: one in bursts between the other steps, and one by a thread all
 * the while. Each session must get each stream from its start to its stop, each number once, and
 * by the time that a flush is acknowledged, all that came before it. */
#ifndef PROBESD_TESTS_PROPERTY_INTERLEAVING_H
#define PROBESD_TESTS_PROPERTY_INTERLEAVING_H

#include "live/ftrace/in_process.h"

enum {
    STREAM_COUNT = 2
};

struct seen_event {
    uint32_t stream;
    uint32_t number; /* from 0 */
    uint64_t time;
};

/* What carries the numbers to the sessions. */
struct medium {
    struct recorder *(*start)(GRand *random);
    void (*write)(uint32_t stream, uint32_t number);
    /* Its data is an array of seen_events to add to. */
    struct trace_visitor visitor;
};

void check_interleaving(const struct medium *medium, int seed);

#endif
