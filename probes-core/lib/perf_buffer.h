/* perf_event_open, and the ring buffer into which its events write. Failures leave errno set. */
#ifndef PROBESD_LIB_PERF_BUFFER_H
#define PROBESD_LIB_PERF_BUFFER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills in the attribute's size. Returns a descriptor that is closed on exec, or -1. */
int perf_open_in_group(struct perf_event_attr attribute, int pid, int cpu, int leader,
                       unsigned long flags);

static inline int perf_open(struct perf_event_attr attribute, int pid, int cpu, unsigned long flags)
{
    return perf_open_in_group(attribute, pid, cpu, -1, flags);
}

/* Positions count bytes from the buffer's first use. */
struct perf_buffer {
    struct perf_event_mmap_page *control; /* NULL unless it is mapped */
    size_t size;
    uint64_t *joined; /* for a record that wraps around the end */
};

/* The size of the largest buffer that is no more than `wanted`, or else of the smallest. */
size_t perf_buffer_size(size_t wanted);
bool perf_buffer_map(struct perf_buffer *buffer, int event, size_t size);
/* Also takes one that is zeroed. */
void perf_buffer_unmap(struct perf_buffer *buffer);
/* The record at a position between the tail and the head, until the next call. */
const struct perf_event_header *perf_buffer_record(const struct perf_buffer *buffer,
                                                   uint64_t position);

static inline uint64_t perf_buffer_head(const struct perf_buffer *buffer)
{
    return __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
}

static inline uint64_t perf_buffer_tail(const struct perf_buffer *buffer)
{
    return buffer->control->data_tail;
}

/* Gives the kernel back the room before `tail`. */
static inline void perf_buffer_release(const struct perf_buffer *buffer, uint64_t tail)
{
    __atomic_store_n(&buffer->control->data_tail, tail, __ATOMIC_RELEASE);
}

#endif
