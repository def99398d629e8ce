/* The kernel's buffer for one CPU, into which all of a source's events write. */
#ifndef PROBESD_PERF_RING_BUFFER_H
#define PROBESD_PERF_RING_BUFFER_H

#include "lib/error.h"
#include "lib/perf_buffer.h"

#define MAX_RECORD_SIZE ((size_t)1 << 16)
/* Every record has these, at the start of a sample and at the end of any other. */
#define COMMON_SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct ring_buffer {
    int cpu;
    int fd; /* readable when it is a quarter full */
    struct perf_buffer buffer;
    bool
        was_full; /* it may have dropped records, which the kernel tells only before its next one */
};

/* Adds what the events of one buffer must agree on. Returns -1 with errno set. */
int open_perf_event(struct perf_event_attr attr, pid_t pid, int cpu, int group,
                    unsigned long flags);

/* Fails with EPERM if the user may not lock that much memory. The CPU may be offline. */
bool ring_buffer_open(struct ring_buffer *ring, int cpu, size_t size, GError **error);
void ring_buffer_close(struct ring_buffer *ring);

#endif
