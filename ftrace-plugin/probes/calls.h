/* Makes calls of a session's probe events. An entry and an exit belong together if they have the
 * same thread or goroutine, depth in its stack, and return address. */
#ifndef PROBESD_FTRACE_PROBES_CALLS_H
#define PROBESD_FTRACE_PROBES_CALLS_H

#include "probes/probe.h"
#include "spans/spans.h"

struct calls;

/* The spans own it. */
struct calls *probed_calls_new(struct spans *spans);
/* `probe` must last as long as events come. Either format may be NULL. */
void calls_add_probe(struct calls *calls, const struct probe *probe, const struct format *entry,
                     const struct format *exit);

#endif
