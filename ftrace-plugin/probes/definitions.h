/* What a probe's two events are in the syntax of kprobe_events and uprobe_events. */
#ifndef PROBESD_FTRACE_PROBES_DEFINITIONS_H
#define PROBESD_FTRACE_PROBES_DEFINITIONS_H

#include "probes/probe.h"

/* Both return a text for each place, with its arguments. There may be none. */
GPtrArray *define_entries(const struct probe *probe);
GPtrArray *define_returns(const struct probe *probe);

/* Whether the second are for the kernel's return probes. */
bool has_kernel_returns(const struct probe *probe);

#endif
