/* The tables that probesd_host.get_service returns. */
#ifndef PROBESD_SERVICES_SERVICES_H
#define PROBESD_SERVICES_SERVICES_H

#include <probesd/pointer_hash.h>

/* Pointer hashing needs the session's key, so the host has that table and passes it in. */
const void *service_find(const char *name, uint32_t revision,
                         const struct probesd_pointer_hash_service *pointer_hashing);

/* `key` is the session's. It is made on first use, while it is all zeros. */
void pointer_hash_init(struct probesd_pointer_hash *hash, uint64_t key[3], uint32_t pointer_size,
                       uint64_t kernel_address);

#endif
