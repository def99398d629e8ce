#ifndef PROBESD_FTRACE_REPLAY_OPEN_RECORDING_H
#define PROBESD_FTRACE_REPLAY_OPEN_RECORDING_H

#include "replay/recording.h"

/* `instance` chooses one of a trace.dat's, where "" is the top level; NULL takes all. What is
 * amiss but not fatal is logged. */
struct recording *open_any_recording(struct probesd_source *source, const char *path,
                                     const char *instance, GError **error);

#endif
