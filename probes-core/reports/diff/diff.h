/* probesctl diff: the changes between two traces, as text and as JSON. */
#ifndef PROBESD_REPORTS_DIFF_DIFF_H
#define PROBESD_REPORTS_DIFF_DIFF_H

#include "reports/report_set.h"

/* Fails if the sets have no report in common. */
bool print_diff(const ReportSet *before, const ReportSet *after, size_t limit, bool as_json,
                struct printer *printer, GError **error);

#endif
