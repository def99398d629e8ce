/* Several reports, fed by one pass over a trace. */
#ifndef PROBESD_REPORTS_REPORT_SET_H
#define PROBESD_REPORTS_REPORT_SET_H

#include "reports/report.h"

typedef struct report_set {
    Analysis *analysis;
    GPtrArray *reports;
} ReportSet;

/* With a NULL `kind`, one of each. The reader and the filter must outlive it. */
ReportSet *report_set_new(Reader *reader, struct filter *filter, const struct report_kind *kind,
                          struct table_options options);
void report_set_free(ReportSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportSet, report_set_free)

/* Reads to the end of the trace, and finishes the reports. */
bool report_set_run(ReportSet *set, GError **error);

/* Fails, and says how to record it, if the trace has nothing for any of the reports. */
bool report_set_check(const ReportSet *set, GError **error);
char *report_set_as_text(const ReportSet *set);
json_t *report_set_as_json(const ReportSet *set);

#endif
