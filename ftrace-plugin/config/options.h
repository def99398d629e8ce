#ifndef PROBESD_FTRACE_CONFIG_OPTIONS_H
#define PROBESD_FTRACE_CONFIG_OPTIONS_H

#include <probesd/plugin.h>

enum {
    OPTION_STATE_ENABLED = 1
};

/* Perfetto's FtraceConfig, and our additions. */
extern const struct probesd_option *const ftrace_options[];

static inline const struct probesd_value *ftrace_config(const struct probesd_source *source)
{
    return probesd_get(source->options, "ftrace_config");
}

static inline bool is_replay(const struct probesd_source *source)
{
    return probesd_get(ftrace_config(source), "replay")->is_set;
}

#endif
