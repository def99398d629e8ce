/* What a kernel address becomes in a trace: a symbol, a constant string or an opaque number. */
#ifndef PROBESD_FTRACE_FORMATS_ADDRESSES_H
#define PROBESD_FTRACE_FORMATS_ADDRESSES_H

#include "formats/symbols.h"

/* Addresses from `first` on, for `span` bytes, are hidden under a key that is never written down.
 */
struct veil {
    uint64_t first;
    uint64_t span;
    uint64_t key[3];
};

struct addresses {
    struct veil veil;
    struct symbols *symbols; /* or NULL */
    GHashTable *strings;     /* from printk_formats */
};

bool addresses_init(struct addresses *addresses, uint32_t long_size, bool keep_raw, GError **error);
void addresses_clear(struct addresses *addresses);
/* Takes ownership. */
void addresses_set_symbols(struct addresses *addresses, struct symbols *symbols);
void addresses_add_strings(struct addresses *addresses, const char *printk_formats);
/* Returns NULL if the kernel registered no string there. */
const char *addresses_string(const struct addresses *addresses, uint64_t address);

/* Above every symbol id, and seven bytes as a varint. */
#define VEILED_MARK (UINT64_C(1) << 48)

static inline uint64_t fold_product(uint64_t left, uint64_t right)
{
#ifdef __SIZEOF_INT128__
    const __uint128_t product = (__uint128_t)left * right;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    return (left * right) ^ ((left >> 32) * (right >> 32));
#endif
}

/* Null, user and error pointers say nothing of the kernel's layout, and stay as they are. */
static inline uint64_t veil_address(const struct veil *veil, uint64_t address)
{
    const uint64_t mixed =
        fold_product(fold_product(address ^ veil->key[0], veil->key[1]), veil->key[2]);

    return address - veil->first < veil->span ? mixed >> 16 | VEILED_MARK : address;
}

#endif
