/* What a kernel address becomes in a trace: a symbol, a constant string or a hash. */
#ifndef PROBESD_FTRACE_FORMATS_ADDRESSES_H
#define PROBESD_FTRACE_FORMATS_ADDRESSES_H

#include <probesd/kernel_symbols.h>
#include <probesd/plugin.h>
#include <probesd/pointer_hash.h>

#include <glib.h>

struct addresses {
    struct probesd_source *source;
    uint32_t long_size;
    bool are_raw;
    uint64_t first_address; /* of a 64-bit kernel, as far as is known */
    bool overlap_users;     /* the kernel has an address space of its own, as on s390 */
    struct probesd_pointer_hash pointers;
    /* The same, for integers that need not be addresses. It spares those that merely have their top
     * bit set, as flags and page table entries do. */
    struct probesd_pointer_hash numbers;
    /* And for per-CPU pointers. Each is the distance between two kernel addresses, so it gives them
     * away although it may look like a user's. */
    struct probesd_pointer_hash percpu;
    const struct probesd_kernel_symbol_service *kallsyms;
    struct probesd_kernel_symbols *symbols; /* or NULL */
    GHashTable *strings;                    /* from printk_formats */
};

void addresses_init(struct addresses *addresses, struct probesd_source *source, uint32_t long_size,
                    bool keep_raw);
/* Says that they are the running kernel's, whose address space can be found out. */
void addresses_use_running_kernel(struct addresses *addresses);
void addresses_clear(struct addresses *addresses);
/* No value then tells a kernel's pointer from a user's, so both are hashed. */
void addresses_set_overlapping(struct addresses *addresses);
/* Takes ownership. */
void addresses_set_symbols(struct addresses *addresses, struct probesd_kernel_symbols *symbols);
bool addresses_find_symbol(const struct addresses *addresses, uint64_t address,
                           struct probesd_kernel_symbol *symbol);
void addresses_add_strings(struct addresses *addresses, const char *printk_formats);
/* Returns NULL if the kernel registered no string there. */
const char *addresses_string(const struct addresses *addresses, uint64_t address);

/* These replace 64-bit addresses with their hashes, in place: those stored as words, and those
 * spelt out in hexadecimal. */
void addresses_hash_in_bytes(const struct addresses *addresses, uint8_t *bytes, size_t size);
void addresses_hash_in_text(const struct addresses *addresses, char *text, size_t size);

#endif
