/* trace-cmd's files, of versions 6 and 7. Nothing in one is trusted. */
#ifndef PROBESD_FTRACE_REPLAY_TRACE_DAT_H
#define PROBESD_FTRACE_REPLAY_TRACE_DAT_H

#include "replay/recording.h"

/* Fills in a recording whose descriptor is open. `instance` is as for open_any_recording. */
bool trace_dat_read(struct recording *recording, struct probesd_source *source,
                    const char *instance, GError **error);

#endif
