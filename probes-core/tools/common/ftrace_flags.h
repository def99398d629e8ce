/* The flags that stand for keys of ftrace_config. Their letters are trace-cmd's where it has one.
 */
#ifndef PROBESD_TOOLS_COMMON_FTRACE_FLAGS_H
#define PROBESD_TOOLS_COMMON_FTRACE_FLAGS_H

#include "tools/common/flag.h"

struct ftrace_flags {
    json_t *config;
    json_t *last_events; /* what -f and -T apply to */
    bool names_events;
};

/* Each takes a struct ftrace_flags. */
extern const struct flag ftrace_flags[];

/* Returns the data sources that the flags stand for, which may be none. */
json_t *ftrace_flags_to_sources(const struct ftrace_flags *flags);

#endif
