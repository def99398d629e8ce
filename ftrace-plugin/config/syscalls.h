#ifndef PROBESD_FTRACE_CONFIG_SYSCALLS_H
#define PROBESD_FTRACE_CONFIG_SYSCALLS_H

#include "lib/error.h"

#include <probesd/plugin.h>

/* Returns a filter for raw_syscalls that passes the calls in a list of names or globs, or NULL. */
char *syscall_filter(struct probesd_source *source, const struct probesd_value *patterns,
                     GError **error);

#endif
