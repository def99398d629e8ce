#include "services/services.h"

#include "lib/lock.h"
#include "output/stacks.h"
#include "output/tracks.h"
#include "services/elf_functions.h"
#include "services/kernel_symbols.h"
#include "services/unwinder.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* The top of the address space holds small negative numbers, not memory. */
#define NEGATIVE_NUMBERS_64 (UINT64_C(1) << 24)
#define NEGATIVE_NUMBERS_32 UINT64_C(4096)
#define USUAL_SPLIT_32 UINT64_C(0xc0000000)
#define GIB (UINT64_C(1) << 30)

const void *service_find(const char *name, uint32_t revision,
                         const struct probesd_pointer_hash_service *pointer_hashing)
{
    const struct {
        const char *name;
        uint32_t revision;
        const void *table;
    } services[] = {
        {"elf-functions", 1, &elf_function_service},
        {"kernel-symbols", 1, &kernel_symbol_service},
        {"pointer-hash", 1, pointer_hashing},
        {"stacks", 1, &stack_service},
        {"tracks", 1, &track_service},
        {"unwinder", 1, &unwinder_service},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
        if (services[i].revision == revision && strcmp(services[i].name, name) == 0)
            return services[i].table;
    return NULL;
}

static void copy_key(uint64_t copy[3], uint64_t key[3])
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    if (!key[1]) {
        if (getentropy(key, 3 * sizeof *key) != 0)
            g_error("cannot get a random key to hash pointers with: %s", g_strerror(errno));
        key[1] |= 1;
        key[2] |= 1;
    }
    memcpy(copy, key, 3 * sizeof *key);
    pthread_mutex_unlock(&lock);
}

void pointer_hash_init(struct probesd_pointer_hash *hash, uint64_t key[3], uint32_t pointer_size,
                       uint64_t kernel_address)
{
    /* A 32-bit kernel may start at any whole gigabyte. */
    const uint64_t split = kernel_address / GIB * GIB;

    if (pointer_size == 8) {
        hash->first = UINT64_C(1) << 63;
        hash->span = -NEGATIVE_NUMBERS_64 - hash->first;
    } else {
        hash->first = split && split < USUAL_SPLIT_32 ? split : USUAL_SPLIT_32;
        hash->span = 4 * GIB - NEGATIVE_NUMBERS_32 - hash->first;
    }
    copy_key(hash->key, key);
}
