/* The entries of `counters`, each of which draws a field of an event. */
#ifndef PROBESD_FTRACE_SPANS_COUNTERS_H
#define PROBESD_FTRACE_SPANS_COUNTERS_H

#include "spans/event_fields.h"
#include "spans/spans.h"

bool add_counters(struct spans *spans, const struct event_search *search);

#endif
