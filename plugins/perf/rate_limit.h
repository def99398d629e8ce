/* Bounds what it costs to take a stack at each hit of a scheduler's tracepoint, a few microseconds
 * of the thread's own time. Within a budget every hit is sampled. Beyond it the busiest threads are
 * filtered out in the kernel, so that the others keep all their samples. If that is not enough, the
 * event pauses. */
#ifndef PROBESD_PERF_RATE_LIMIT_H
#define PROBESD_PERF_RATE_LIMIT_H

#include "perf/events.h"

struct rate_limit;

/* `tid_field` is the tracepoint's field for the thread that a hit is charged to. */
struct rate_limit *rate_limit_new(struct events *events, struct event_spec spec,
                                  const char *tid_field, GError **error);
void rate_limit_free(struct rate_limit *limit);

void rate_limit_charge(struct rate_limit *limit, int32_t tid);
/* Sees to it that a thread's next hit is sampled. */
bool rate_limit_watch(struct rate_limit *limit, int32_t tid, GError **error);
void rate_limit_unwatch(struct rate_limit *limit, int32_t tid);
void rate_limit_note_exit(struct rate_limit *limit, int32_t tid);
/* Samples were lost, so the events have less credit left than it seems. */
void rate_limit_note_loss(struct rate_limit *limit);
/* Call after reading the buffers, always on one thread, which is never sampled. */
bool rate_limit_update(struct rate_limit *limit, uint64_t now, GError **error);
/* Whether hits may be going without a sample. */
bool rate_limit_is_active(const struct rate_limit *limit);

#endif
