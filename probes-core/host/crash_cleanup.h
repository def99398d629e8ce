/* Leaves the machine as found when the process cannot go on. It becomes a quiet `probesd --reset`:
 * the exec ends its threads and drops its claims, so that what it had made counts as left over. */
#ifndef PROBESD_HOST_CRASH_CLEANUP_H
#define PROBESD_HOST_CRASH_CLEANUP_H

#include "host/registry.h"

/* Returns whether this process is such a reset. If so, it is silenced, and will exit with the
 * status of the failure. */
bool aftermath_resume(void);
/* Once the plugins are loaded, and before one can change anything. Further calls do nothing. */
void aftermath_prepare(const struct registry *registry);
/* Safe in a signal handler. Returns if there is nothing to undo, or if the exec fails. */
void aftermath_begin(int status);

#endif
