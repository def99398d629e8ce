/* Polls the memory and CPU counters of every process. */
#ifndef PROBESD_PROCESS_STATS_COUNTERS_H
#define PROBESD_PROCESS_STATS_COUNTERS_H

#include "process_stats/tree.h"

struct counters;

struct counters *counters_new(struct probesd_source *source, const struct probesd_value *config,
                              int proc, struct tree *tree);
void counters_free(struct counters *counters);
/* Writes the values that have changed, or all of them if `repeats_all`. */
void counters_poll(struct counters *counters, bool repeats_all);

#endif
