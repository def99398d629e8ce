/* Writes a session's chunks to a series of files, on the output thread.
 *
 * A file ends with a flush where that is near its size, so that all CPUs pass to the next at about
 * the same time. In a burst it ends between any two chunks. Threads are described after their
 * events, so a file begins with the descriptions so far, and gets those of the next flushes too. */
#ifndef PROBESD_OUTPUT_ROTATION_H
#define PROBESD_OUTPUT_ROTATION_H

#include "output/chunk_pool.h"
#include "output/file_series.h"
#include "output/file_writer.h"

struct rotation_setup {
    struct file_series *series; /* which nobody else may use meanwhile */
    uint64_t file_size;         /* or 0 */
    uint64_t disk_cap;          /* or 0 */
    struct file_settings file;
    struct file_status *status;
    /* On the output thread, when a file has begun. The sources should describe everything again. */
    void (*rotated)(void *data);
    void *data;
};

struct rotation;

/* The size of the files for these settings, each of which may be 0. Only whole files are removed,
 * so staying near a cap needs them small. */
uint64_t rotation_file_size(uint64_t wanted_size, uint64_t disk_cap);

/* Makes the first file. */
struct rotation *rotation_new(const struct rotation_setup *setup, GError **error);
void rotation_free(struct rotation *rotation);
/* The output thread's `deliver`; `data` is the rotation. */
void rotation_add(void *data, const struct chunk *chunk);
/* From any thread: the present file is to end with the next flush. */
void rotation_request(struct rotation *rotation);

#endif
