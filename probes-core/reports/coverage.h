/* What an answer is based on: the part of the trace that it used, how that was filtered while
 * recording, and what was lost there. */
#ifndef PROBESD_REPORTS_COVERAGE_H
#define PROBESD_REPORTS_COVERAGE_H

#include "reports/analysis.h"

#include <jansson.h>

/* Such as "3 threads and their children, on CPUs 0-1", safe to show; or NULL without a filter. */
char *describe_recording_filter(const struct trace_facts *facts);
/* "nothing", "12 events" and the like. */
char *describe_loss(const Analysis *analysis);

/* A line for each of those two, if there is anything to say. */
void coverage_add_as_text(const Analysis *analysis, GString *text);
/* An object with start_ns, end_ns, filter and lost. */
json_t *coverage_as_json(const Analysis *analysis);

#endif
