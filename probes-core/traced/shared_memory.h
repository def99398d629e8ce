/* The memory that the service gives a producer: pages, each divided into equal slots. We use the
 * first slot of a page alone, and choose the division to fit, since the service keeps whole slots.
 */
#ifndef PROBESD_TRACED_SHARED_MEMORY_H
#define PROBESD_TRACED_SHARED_MEMORY_H

#include "lib/error.h"

#include <stdint.h>

struct shared_memory;

struct slot {
    uint8_t *bytes;
    size_t size;
    uint32_t page;
};

/* Closes `fd`. */
struct shared_memory *shared_memory_map(int fd, size_t page_size, GError **error);
void shared_memory_free(struct shared_memory *memory);

/* From any thread. The slot may be smaller than `wanted`. Fails while the service has every page.
 */
bool shared_memory_take(struct shared_memory *memory, size_t wanted, struct slot *slot);
/* Lets the service read it, when it is told to. */
void shared_memory_complete(struct shared_memory *memory, const struct slot *slot);

#endif
