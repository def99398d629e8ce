#ifndef PROBESD_FTRACE_CONTROL_SCOPE_H
#define PROBESD_FTRACE_CONTROL_SCOPE_H

#include "control/request.h"

/* `instance` is the directory in which the request's events are recorded. These ask the kernel,
 * since a borrowed instance has its owner's filters too, and a pid list grows with each fork. */
bool scope_has_thread_filter(int instance);
/* Writes what is being recorded, on which CPUs, for which threads and under which filters. */
void scope_write(struct probesd_writer *writer, const struct request *request, int instance);

#endif
