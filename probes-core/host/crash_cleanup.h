/* Leaves the machine as found when the process cannot go on. It becomes a quiet `probesd --reset`:
 * the exec ends its threads and drops its claims, so that what it had made counts as left over. */
#ifndef PROBESD_HOST_CRASH_CLEANUP_H
#define PROBESD_HOST_CRASH_CLEANUP_H

#include "host/registry.h"

/* Returns whether this process is such a reset. If so, it is silenced, and will exit with the
 * status of the failure. */
bool crash_cleanup_resume(void);
/* Once the plugins are loaded, and before one can change anything. Further calls do nothing. */
void crash_cleanup_prepare(const struct registry *registry);
/* The running command, or 0. The reset waits for it, and passes on its failure. */
void crash_cleanup_set_command(pid_t pid);
/* Safe in a signal handler. Returns if there is nothing to undo, or if the exec fails. */
void crash_cleanup_begin(int status);

#endif
