/* Times every block of the session's threads, and decides which of them the trace gets.
 *
 * Cheap records tell when each thread sleeps and resumes. Stacks come from sched_switch and
 * sched_waking, as far as a rate_limit allows. A block that it passed over and that lasts a few
 * milliseconds gets its stack from /proc, and its next waking is sampled. Of the short ones, a
 * sparse sample stands for the rest. */
#ifndef PROBESD_PERF_BLOCKS_H
#define PROBESD_PERF_BLOCKS_H

#include "perf/events.h"

struct blocks;

struct blocks *blocks_new(const struct settings *settings, struct events *events, GError **error);
void blocks_free(struct blocks *blocks);

/* Call once the events are enabled. */
bool blocks_start(struct blocks *blocks, uint64_t now, GError **error);
/* Takes over `records`, which are all those up to `now`, in order. Appends what the encoder needs
 * to `output`. */
void blocks_take(struct blocks *blocks, const GArray *records, uint64_t now, GArray *output);
/* Looks at the blocks that have lasted, all of them if `is_last`. Appends records to `input`, to be
 * merged with the kernel's next ones. */
bool blocks_examine(struct blocks *blocks, bool is_last, GArray *input, GError **error);
/* Whether the next blocks_examine should come within a few milliseconds. */
bool blocks_are_urgent(const struct blocks *blocks);
/* Appends a record for the threads that are still blocked. */
void blocks_flush(struct blocks *blocks, bool is_last, GArray *output);

#endif
