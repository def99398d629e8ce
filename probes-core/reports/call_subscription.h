/* System calls, paired once for all who want them. */
#ifndef PROBESD_REPORTS_CALL_SUBSCRIPTION_H
#define PROBESD_REPORTS_CALL_SUBSCRIPTION_H

#include "model/syscalls.h"
#include "reports/analysis.h"

/* `finished` is NULL unless the event ends a call. The match's one field is the path of an open. */
typedef void call_fn(void *data, const struct event_match *match, const struct syscall *finished);

/* Brings each entry and exit, with at least so many arguments. What it returns lasts as long as the
 * analysis. */
const struct syscalls *analysis_on_calls(Analysis *analysis, size_t argument_count, call_fn *take,
                                         void *data);

#endif
