#ifndef PROBESD_FTRACE_CONFIG_SPAN_OPTIONS_H
#define PROBESD_FTRACE_CONFIG_SPAN_OPTIONS_H

#include <probesd/options.h>

/* What an event that fails its test does to the open span of its key. */
enum otherwise {
    OTHERWISE_CANCEL = 1,
    OTHERWISE_IGNORE,
    OTHERWISE_RESTART,
};

extern const struct probesd_option spans_option;
extern const struct probesd_option latency_triggers_option;
extern const struct probesd_option counters_option;
extern const struct probesd_option event_triggers_option;

#endif
