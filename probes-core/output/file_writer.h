/* Writes chunks of packets to one file or pipe, from one thread. That thread can be cancelled while
 * it waits for the output, and nowhere else, which is how a stalled one is left. */
#ifndef PROBESD_OUTPUT_FILE_WRITER_H
#define PROBESD_OUTPUT_FILE_WRITER_H

#include "output/chunk_pool.h"
#include "output/compressor.h"

#include <stdatomic.h>
#include <stdbool.h>

struct file_settings {
    struct compression compression;
    uint64_t size_limit;     /* or 0 */
    struct chunk_pool *pool; /* which is told when bytes have gone out; or NULL */
};

/* For other threads to read. */
struct file_status {
    atomic_uint_least64_t bytes;
    atomic_int error;    /* the errno of the write that failed */
    atomic_bool is_full; /* a chunk would have passed the limit */
};

static inline bool file_has_ended(const struct file_status *status)
{
    return atomic_load(&status->error) || atomic_load(&status->is_full);
}

struct file_writer;

/* `fd` stays the caller's. Several files in turn may add to one `status`. */
struct file_writer *file_writer_new(int fd, const struct file_settings *settings,
                                    struct file_status *status);
/* Does not write what is kept back. */
void file_writer_free(struct file_writer *writer);

/* Keeps back the end of a chunk that is over half full, for the next call. Once the file has failed
 * or is full, chunks are thrown away. */
void file_writer_add(struct file_writer *writer, const uint8_t *packets, size_t size);
/* Any amount, which is not compressed. */
void file_writer_append(struct file_writer *writer, const uint8_t *packets, size_t size);
/* Writes what is kept back. */
void file_writer_finish(struct file_writer *writer);
uint64_t file_writer_size(const struct file_writer *writer);

/* For a regular file that no longer has a writer. */
void file_write_all(int fd, const uint8_t *packets, size_t size, struct file_status *status);

#endif
