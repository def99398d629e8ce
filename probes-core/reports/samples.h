/* What flame and the reports make of sampled stacks. */
#ifndef PROBESD_REPORTS_SAMPLES_H
#define PROBESD_REPORTS_SAMPLES_H

#include "reports/analysis.h"

/* These stand in for a stack. */
#define NO_STACK "[no stack]"
#define LEFT_OUT_BLOCKS "[short blocks left out]"

/* The function or, without one, its file in brackets. Equal names have one address, which lasts as
 * long as the analysis. `cache` starts empty, and is for one analysis. */
const char *frame_name(Analysis *analysis, GPtrArray *cache, const struct trace_frame *frame);

/* It stands for no block of its own, only for the time of those that were left out. */
static inline bool is_left_out_time(const struct trace_record *record)
{
    return record->sample.kind == SAMPLE_BLOCK && record->sample.block.start == record->time;
}

#endif
