#ifndef PROBESD_FTRACE_CONTROL_SCOPE_H
#define PROBESD_FTRACE_CONTROL_SCOPE_H

#include "control/request.h"
#include "control/sink.h"

/* Writes what is being recorded, on which CPUs, for which threads and under which filters. `sink`
 * is the one with the request's tracepoints. */
void scope_write(struct probesd_writer *writer, const struct request *request,
                 const struct sink *sink);
/* Writes it again with those alone, if threads have joined the cgroups. */
void scope_write_new_threads(struct probesd_writer *writer, const struct request *request,
                             const struct sink *sink);

#endif
