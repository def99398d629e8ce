/* Turns event_filters and stack_events into settings of the events that are recorded. */
#ifndef PROBESD_FTRACE_CONFIG_FILTERS_H
#define PROBESD_FTRACE_CONFIG_FILTERS_H

#include "config/instance_spec.h"
#include "config/syscalls.h"

bool filters_add(struct instance_spec *spec, struct probesd_source *source, int tracefs,
                 const struct syscalls *syscalls, GError **error);

#endif
