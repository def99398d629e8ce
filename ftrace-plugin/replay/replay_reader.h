/* Threads that decode a recording's pages, a CPU at a time each. They ask the session to stop when
 * all are done. */
#ifndef PROBESD_FTRACE_REPLAY_REPLAY_READER_H
#define PROBESD_FTRACE_REPLAY_REPLAY_READER_H

#include "encode/encoder.h"
#include "replay/merger.h"

struct replay_reader;

struct replay_totals {
    uint64_t events; /* that were written */
    uint64_t copies;
};

/* `setup` is a pattern, whose cpu is filled in. All must outlive the reader but `setup` itself. */
struct replay_reader *replay_reader_start(const struct recording *recording,
                                          const struct copy_ids *copy_ids,
                                          const struct encoder_setup *setup, GError **error);
/* Makes the threads leave the rest unread. Returns whether they had already finished. */
bool replay_reader_cancel(struct replay_reader *reader);
/* Waits for the threads, and frees the reader. */
struct replay_totals replay_reader_join(struct replay_reader *reader);

#endif
