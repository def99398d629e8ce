#ifndef PROBESD_REPORTS_SLICE_SUBSCRIPTION_H
#define PROBESD_REPORTS_SLICE_SUBSCRIPTION_H

#include "model/slices.h"
#include "reports/analysis.h"

typedef void slice_fn(void *data, const struct slice *slice);

/* Brings each slice when it ends. What it returns lasts as long as the analysis. */
const struct slices *analysis_on_slices(Analysis *analysis, slice_fn *take, void *data);

#endif
