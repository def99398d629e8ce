#include "metatrace/ring.h"

bool meta_ring_push(struct meta_ring *ring, const struct meta_record *record)
{
    uint64_t used;

    for (;;) {
        /* In this order, so that the difference is never negative. Pairs with the drain's store. */
        const uint64_t drained = atomic_load_explicit(&ring->drained, memory_order_acquire);
        uint64_t index = atomic_load(&ring->claimed);

        used = index - drained;
        if (used >= META_RING_CAPACITY) {
            atomic_fetch_add(&ring->overruns, 1);
            break;
        }
        if (atomic_compare_exchange_weak(&ring->claimed, &index, index + 1)) {
            ring->slots[index % META_RING_CAPACITY].record = *record;
            atomic_store_explicit(&ring->slots[index % META_RING_CAPACITY].is_ready, true,
                                  memory_order_release);
            break;
        }
    }
    return used + 1 >= META_RING_CAPACITY / 2 && !atomic_exchange(&ring->is_drain_due, true);
}

uint64_t meta_ring_drain(struct meta_ring *ring,
                         void (*visit)(const struct meta_record *record, void *data), void *data)
{
    const uint64_t end = atomic_load(&ring->claimed);

    for (uint64_t index = atomic_load(&ring->drained); index < end; index++) {
        if (!atomic_exchange_explicit(&ring->slots[index % META_RING_CAPACITY].is_ready, false,
                                      memory_order_acquire))
            break;
        visit(&ring->slots[index % META_RING_CAPACITY].record, data);
        atomic_store_explicit(&ring->drained, index + 1, memory_order_release);
    }
    atomic_store(&ring->is_drain_due, false);
    return atomic_exchange(&ring->overruns, 0);
}
