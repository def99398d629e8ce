/* The kinds of report. */
#ifndef PROBESD_REPORTS_KINDS_KINDS_H
#define PROBESD_REPORTS_KINDS_KINDS_H

#include "reports/report.h"

extern const struct report_kind runqueue_report;

/* In the order in which they are shown. It ends with NULL. */
extern const struct report_kind *const report_kinds[];

#endif
