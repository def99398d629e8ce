/* The packets that describe the machine and its processes, rather than what happened. They are kept
 * so that each rotated file can have a copy, and a ring that has overwritten them. */
#ifndef PROBESD_OUTPUT_DESCRIPTIONS_H
#define PROBESD_OUTPUT_DESCRIPTIONS_H

#include "output/chunk_pool.h"

#include <glib.h>

struct descriptions;

/* Beyond `max_size`, the oldest of those about processes and files are dropped. Copies have their
 * first timestamps if it `keeps_times`, and else none. */
struct descriptions *descriptions_new(size_t max_size, bool keeps_times);
void descriptions_free(struct descriptions *descriptions);

/* Keeps those of a chunk, as seen in the file with this number, and appends the new ones to `news`
 * unless that is NULL. Returns whether the chunk has events too. */
bool descriptions_take(struct descriptions *descriptions, const struct chunk *chunk,
                       uint64_t file_number, GByteArray *news);
/* Drops those that were last seen in that file or before it. */
void descriptions_expire(struct descriptions *descriptions, uint64_t file_number);
void descriptions_copy(const struct descriptions *descriptions, GByteArray *packets);

#endif
