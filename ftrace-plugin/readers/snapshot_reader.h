/* Threads that decode a snapshot's pages, a CPU at a time each. They ask the session to stop when
 * all are done. */
#ifndef PROBESD_FTRACE_SNAPSHOT_READER_H
#define PROBESD_FTRACE_SNAPSHOT_READER_H

#include "decode/encoder.h"

struct snapshot_reader;

/* `setup` is a pattern, whose cpu is filled in from `cpus`. */
struct snapshot_reader *snapshot_reader_start(int directory, const struct page_layout *layout,
                                              const GArray *cpus, const struct encoder_setup *setup,
                                              GError **error);
/* Makes the threads leave the rest unread. Returns whether they had already finished. */
bool snapshot_reader_cancel(struct snapshot_reader *reader);
/* Waits for the threads, and returns how many events they wrote. */
uint64_t snapshot_reader_join(struct snapshot_reader *reader);

#endif
