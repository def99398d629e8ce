#ifndef PROBESD_FTRACE_CONTROL_CGROUP_SETUP_H
#define PROBESD_FTRACE_CONTROL_CGROUP_SETUP_H

#include "config/instance_spec.h"
#include "readers/cgroup_pipe.h"

/* Pipes that deliver what `spec` would have an instance record, for its cgroups alone. `spec` must
 * outlive them. */
struct cgroup_pipes *cgroup_pipes_for(const struct instance_spec *spec, int tracefs,
                                      const struct page_layout *page, clockid_t clock,
                                      GError **error);

#endif
