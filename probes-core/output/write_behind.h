/* A thread that sends the written part of a large file to its disk and then drops it from the page
 * cache. The trace then does not push out the workload's files, and each write reuses warm pages,
 * which makes it up to three times cheaper. A slow disk holds up only this thread. */
#ifndef PROBESD_OUTPUT_WRITE_BEHIND_H
#define PROBESD_OUTPUT_WRITE_BEHIND_H

#include <stdint.h>

struct write_behind;

struct write_behind *write_behind_new(int fd);
void write_behind_free(struct write_behind *behind);
/* The file is now this long. For one thread. */
void write_behind_advance(struct write_behind *behind, uint64_t size);

#endif
