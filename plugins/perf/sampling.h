/* Which events a session needs, and what their samples hold. */
#ifndef PROBESD_PERF_SAMPLING_H
#define PROBESD_PERF_SAMPLING_H

#include "perf/events.h"

/* Makes the buffers, with the events for CPU samples and for what unwinding must know. */
struct events *sampling_open(const struct settings *settings, GError **error);

/* An event that takes a stack at every hit of a tracepoint. */
struct event_spec sampling_tracepoint(const struct events *events, const char *name, uint64_t id,
                                      bool has_kernel_frames);

#endif
