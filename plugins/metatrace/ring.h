/* A fixed ring that any number of threads write to without a lock, and one drains. A zeroed one is
 * empty. When it is full, new records are counted and dropped. */
#ifndef PROBESD_METATRACE_RING_H
#define PROBESD_METATRACE_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define META_RING_CAPACITY 16384

struct meta_record {
    const char *name;
    uint64_t time;
    int64_t value;
    int32_t thread;
    bool is_counter;
};

struct meta_ring {
    alignas(64) atomic_uint_least64_t claimed;
    atomic_uint_least64_t overruns;
    atomic_bool is_drain_due;
    alignas(64) atomic_uint_least64_t drained;
    struct {
        atomic_bool is_ready;
        struct meta_record record;
    } slots[META_RING_CAPACITY];
};

/* Returns true to the one writer that should schedule a drain, once the ring is half full. */
bool meta_ring_push(struct meta_ring *ring, const struct meta_record *record);
/* Visits the records in order, up to the first that is still being written. Returns how many were
 * dropped since the last drain. */
uint64_t meta_ring_drain(struct meta_ring *ring,
                         void (*visit)(const struct meta_record *record, void *data), void *data);

#endif
