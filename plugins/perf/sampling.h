/* Which events a session needs, and what their samples hold. */
#ifndef PROBESD_PERF_SAMPLING_H
#define PROBESD_PERF_SAMPLING_H

#include "perf/events.h"

/* Makes the buffers, with the events for CPU samples and for what unwinding must know. */
struct events *sampling_open(const struct settings *settings, GError **error);

/* An event that takes a stack at every hit of a tracepoint. */
struct event_spec sampling_tracepoint(const struct events *events, const char *name, uint64_t id,
                                      bool has_kernel_frames);

/* The letters of the low bits of prev_state. Only these states are blocks. */
#define BLOCKED_STATES "SDTt"
/* A prime, so as not to fall in step with a pattern of blocks. */
#define SPARSE_PERIOD 101

/* Adds the records of the session's switches, and the sparse stacks. Describes the events that take
 * a stack at every block and at every waking. */
bool sampling_add_switches(struct events *events, struct event_spec *leaving,
                           struct event_spec *waking, GError **error);

#endif
