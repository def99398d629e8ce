/* A snapshot: a directory that mirrors tracefs. */
#ifndef PROBESD_FTRACE_REPLAY_SNAPSHOT_H
#define PROBESD_FTRACE_REPLAY_SNAPSHOT_H

#include "replay/recording.h"

#define SNAPSHOT_PAGES "per_cpu/cpu%d/trace_pipe_raw"

/* Fills in a recording whose descriptor is open. */
bool snapshot_read(struct recording *recording, GError **error);

#endif
