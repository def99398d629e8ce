#ifndef PROBESD_FTRACE_CONFIG_PROBE_OPTIONS_H
#define PROBESD_FTRACE_CONFIG_PROBE_OPTIONS_H

#include <probesd/options.h>

/* Perfetto's KprobeType. */
enum probe_type {
    PROBE_AT_ENTRY = 1,
    PROBE_AT_RETURN = 2,
    PROBE_AT_BOTH = 3,
};

extern const struct probesd_option kprobe_events_option;
extern const struct probesd_option uprobe_events_option;

#endif
