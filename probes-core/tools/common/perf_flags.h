/* The flags that stand for keys of perf_event_config. */
#ifndef PROBESD_TOOLS_COMMON_PERF_FLAGS_H
#define PROBESD_TOOLS_COMMON_PERF_FLAGS_H

#include "tools/common/flag.h"

/* Each takes the address of a json_t pointer, to a perf_event_config. */
extern const struct flag perf_flags[];

/* Adds linux.perf to a session that is otherwise complete, if the flags ask for it. The flags that
 * choose threads and CPUs are those in `ftrace_config`, and apply to both sources. */
void perf_flags_apply(json_t *perf_config, json_t *ftrace_config, json_t *session);

#endif
