/* The kinds of report. */
#ifndef PROBESD_REPORTS_KINDS_KINDS_H
#define PROBESD_REPORTS_KINDS_KINDS_H

#include "reports/report.h"

extern const struct report_kind cpu_report;
extern const struct report_kind waits_report;
extern const struct report_kind runqueue_report;
extern const struct report_kind syscalls_report;
extern const struct report_kind files_report;
extern const struct report_kind disk_report;
extern const struct report_kind irq_report;
extern const struct report_kind net_report;
extern const struct report_kind memory_report;
extern const struct report_kind processes_report;
extern const struct report_kind spans_report;

/* In the order in which they are shown. It ends with NULL. */
extern const struct report_kind *const report_kinds[];

#endif
