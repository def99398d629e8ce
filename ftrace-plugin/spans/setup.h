/* Makes the spans that a session's configuration needs. */
#ifndef PROBESD_FTRACE_SPANS_SETUP_H
#define PROBESD_FTRACE_SPANS_SETUP_H

#include "spans/event_fields.h"
#include "spans/spans.h"

/* Leaves `spans` NULL if it has no spans, counters, latency triggers or probes. Otherwise free it
 * whatever this returns. */
bool spans_resolve(struct spans **spans, const struct event_search *search);
/* `spans` may be NULL, and so is `cpus` unless some are chosen. */
bool spans_check_filters(struct spans *spans, bool has_thread_filter, const GArray *cpus,
                         GError **error);

#endif
