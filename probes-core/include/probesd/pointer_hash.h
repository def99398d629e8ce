/* The pointer hashing service: keeps the kernel's addresses out of a trace. All sources of a
 * session share one key, which is never written down, so equal pointers stay equal across them. */
#ifndef PROBESD_POINTER_HASH_H
#define PROBESD_POINTER_HASH_H

#include <probesd/host.h>

/* Set in every hashed pointer. It is above every symbol's id, and takes seven bytes as a varint. */
#define PROBESD_HASHED_POINTER (UINT64_C(1) << 48)

/* Hashes the `span` addresses from `first` on; so a zeroed one hashes none. It may be copied. This
 * struct never grows. */
struct probesd_pointer_hash {
    uint64_t first;
    uint64_t span;
    uint64_t key[3];
};

struct probesd_pointer_hash_service {
    uint32_t size;

    /* [any] For a kernel whose pointers have `pointer_size` bytes. `kernel_address` is that of any
     * of its functions, or 0; a 32-bit kernel is otherwise taken to begin at 3 GiB. */
    void (*get)(struct probesd_source *source, uint32_t pointer_size, uint64_t kernel_address,
                struct probesd_pointer_hash *hash);
};

static inline const struct probesd_pointer_hash_service *
probesd_pointer_hashing(struct probesd_source *source)
{
    return (const struct probesd_pointer_hash_service *)probesd_get_service(source, "pointer-hash",
                                                                            1);
}

static inline uint64_t probesd_fold_product(uint64_t left, uint64_t right)
{
#ifdef __SIZEOF_INT128__
    const __uint128_t product = (__uint128_t)left * right;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    return (left * right) ^ ((left >> 32) * (right >> 32));
#endif
}

/* Null, user and error pointers say nothing of the kernel's layout, and stay as they are. */
static inline uint64_t probesd_hash_pointer(const struct probesd_pointer_hash *hash,
                                            uint64_t address)
{
    const uint64_t mixed = probesd_fold_product(
        probesd_fold_product(address ^ hash->key[0], hash->key[1]), hash->key[2]);

    return address - hash->first < hash->span ? mixed >> 16 | PROBESD_HASHED_POINTER : address;
}

#endif
