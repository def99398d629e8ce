/* One CPU's trace_pipe_raw. */
#ifndef PROBESD_FTRACE_READERS_RAW_PIPE_H
#define PROBESD_FTRACE_READERS_RAW_PIPE_H

#include "readers/page_source.h"

/* `instance` is a directory, which must stay open. */
struct page_source *raw_pipe_open(int instance, int cpu, const struct page_layout *layout,
                                  GError **error);

#endif
