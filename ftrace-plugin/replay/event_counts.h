/* A look at which events a recording holds, before it is decoded. */
#ifndef PROBESD_FTRACE_REPLAY_EVENT_COUNTS_H
#define PROBESD_FTRACE_REPLAY_EVENT_COUNTS_H

#include "replay/page_stream.h"

/* Adds each record to counts[its id], if that is below `id_count`. Returns false if the stream has
 * more than `*budget` bytes of pages, from which it subtracts. */
bool count_events(PageStream *stream, uint64_t *counts, uint32_t id_count, uint64_t *budget);

/* A trace.dat may describe thousands of events that never occurred. Where it is small, preparing
 * for them and loading the symbols that they need would be nearly all the work, so this takes them
 * out of `events`. */
void drop_absent_events(const struct recording *recording, GPtrArray *events);

#endif
