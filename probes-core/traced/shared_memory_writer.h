/* Takes one session's chunks to the service: in its slots of shared memory, or in the calls
 * themselves where there is none. While the service has no room it waits, so that the session's
 * writers run out of chunks and count what they lose. */
#ifndef PROBESD_TRACED_SHARED_MEMORY_WRITER_H
#define PROBESD_TRACED_SHARED_MEMORY_WRITER_H

#include "output/chunk_pool.h"
#include "traced/link.h"
#include "traced/shared_memory.h"

/* What the writers of one connection share. */
struct channel {
    struct link *link;
    struct shared_memory *memory; /* or NULL */
    atomic_uint next_writer;
    atomic_bool writers_in_use[1 << 15]; /* by the service's number for a sequence */
};

struct shm_writer;

struct shm_writer *shm_writer_new(struct channel *channel);
void shm_writer_free(struct shm_writer *writer);

/* The output thread's `deliver`; `data` is the writer. */
void shm_writer_deliver(void *data, const struct chunk *chunk);
/* From any thread: the next flush ends with the descriptions of threads and files so far. */
void shm_writer_repeat_descriptions(struct shm_writer *writer);
/* From any thread: makes it drop what it has, and all that follows. */
void shm_writer_cancel(struct shm_writer *writer);

#endif
