/* The keys of a session that belong to the host: Perfetto's TraceConfig and DataSourceConfig. */
#ifndef PROBESD_CONFIG_SESSION_OPTIONS_H
#define PROBESD_CONFIG_SESSION_OPTIONS_H

#include "config/validate.h"

enum trigger_mode {
    TRIGGER_NONE = 0,
    TRIGGER_START = 1,
    TRIGGER_STOP = 2,
    TRIGGER_SNAPSHOT = 4,
};

enum {
    FILL_POLICY_DISCARD = 2,
    COMPRESSION_TYPE_DEFLATE = 1,
};

/* Each source's "config" is passed through, for its plugin's options to check. */
extern const struct probesd_option *const session_options[];
/* What every "config" may hold beside its plugin's options. */
extern const struct probesd_option *const common_source_options[];
/* And what it may hold if the plugin has a sample callback. */
extern const struct probesd_option *const sample_period_option;

#endif
