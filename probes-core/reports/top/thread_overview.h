/* The first view of top: each thread's CPU time, waits and hottest function. */
#ifndef PROBESD_REPORTS_TOP_THREAD_OVERVIEW_H
#define PROBESD_REPORTS_TOP_THREAD_OVERVIEW_H

#include "reports/table.h"

struct thread_overview;

struct thread_overview *thread_overview_new(Analysis *analysis);
void thread_overview_free(struct thread_overview *overview);

/* Of what came since the last call, which took `length`. */
Listing *thread_overview_take(struct thread_overview *overview, uint64_t length, size_t row_limit);

#endif
