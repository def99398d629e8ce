/* What a recording knows of its machine. */
#ifndef PROBESD_FTRACE_REPLAY_REPLAY_METADATA_H
#define PROBESD_FTRACE_REPLAY_REPLAY_METADATA_H

#include "encode/encoder.h"
#include "replay/recording.h"

/* Writes the clock, the names of threads, and the kernel's version, without which Perfetto misreads
 * thread states and system calls. */
void write_replay_metadata(struct probesd_writer *writer, const struct recording *recording,
                           const struct table *table);
/* For the clocks that only a bundle can name. */
struct clock_link replay_clock_link(const struct recording *recording);
/* Of that, only the kernel's release and the machine's numbering. */
void write_replay_machine(struct probesd_writer *writer, const struct recording *recording,
                          const struct table *table);

#endif
