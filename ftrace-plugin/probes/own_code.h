#ifndef PROBESD_FTRACE_PROBES_OWN_CODE_H
#define PROBESD_FTRACE_PROBES_OWN_CODE_H

#include "probes/probe.h"

/* A uprobe traps in every process that maps its file, whatever the filters. This one would then pay
 * for several calls of malloc or memcpy to record one, and record those too. So this takes the
 * probe's breakpoints out of its own memory, which has no effect on other processes. */
void unprobe_own_code(const struct probe *probe);

#endif
