/* One session, from start to finish, with no daemon. */
#ifndef PROBESD_TOOLS_PROBESD_RECORD_H
#define PROBESD_TOOLS_PROBESD_RECORD_H

#include "host/session_config.h"
#include "tools/common/session_flags.h"

/* Returns the exit status, and may set `error` if the session did not start. */
int record(const struct registry *registry, const struct session_config *config,
           const struct session_flags *flags, bool verbose, GError **error);

#endif
