/* The entries of `spans` and of `latency_triggers`, which are spans that are not drawn. */
#ifndef PROBESD_FTRACE_SPANS_CONFIGURED_SPANS_H
#define PROBESD_FTRACE_SPANS_CONFIGURED_SPANS_H

#include "spans/event_fields.h"
#include "spans/spans.h"

bool add_configured_spans(struct spans *spans, const struct event_search *search);

#endif
