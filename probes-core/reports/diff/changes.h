/* What differs between two traces' tables by more than chance. */
#ifndef PROBESD_REPORTS_DIFF_CHANGES_H
#define PROBESD_REPORTS_DIFF_CHANGES_H

#include "reports/report_set.h"

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

enum measure {
    MEASURE_TOTAL, /* for each second of the trace */
    MEASURE_COUNT, /* likewise */
    MEASURE_MEDIAN,
};

struct change {
    const struct report_kind *kind;
    const struct table *table;
    json_t *identity;
    enum measure measure;
    double values[SIDES];
    double time_moved; /* nanoseconds in each second; 0 where the table has no durations */
    double certainty;  /* in standard deviations */
};

/* The sets must have run, and have the same kinds. Returns struct change, the largest first. */
GArray *find_changes(const ReportSet *before, const ReportSet *after);

#endif
