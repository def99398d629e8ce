/* Reads the state and the stack of a blocked thread from /proc, without disturbing it. */
#ifndef PROBESD_PERF_SLEEPER_H
#define PROBESD_PERF_SLEEPER_H

#include "perf/record.h"

struct thread_status {
    int32_t pid;
    char state;        /* the kernel's letter */
    uint64_t switches; /* how often it has left a CPU */
};

/* Returns false if the thread has gone. */
bool read_thread_status(int32_t tid, struct thread_status *status);

/* Returns NULL if the thread has run since `status` was read. */
struct sample *sleeper_sample(int32_t tid, const struct thread_status *status);

#endif
