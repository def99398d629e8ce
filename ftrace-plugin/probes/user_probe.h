/* Chooses the places of a uprobe, so that the probed program runs as it would without.
 *
 * The kernel's return probes replace return addresses, which C++ exceptions, Go's runtime and
 * coroutines cannot bear. So the instructions by which a function ends get ordinary probes. */
#ifndef PROBESD_FTRACE_PROBES_USER_PROBE_H
#define PROBESD_FTRACE_PROBES_USER_PROBE_H

#include "probes/probe.h"

#include <probesd/plugin.h>

/* Opens the file that `entry` names, and fills in the probe's functions and exits. */
bool user_probe_resolve(struct probe *probe, struct probesd_source *source,
                        const struct probesd_value *entry, GError **error);

#endif
