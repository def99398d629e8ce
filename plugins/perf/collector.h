/* The thread that empties the kernel's buffers and merges their records by time. All of these are
 * for the event loop. */
#ifndef PROBESD_PERF_COLLECTOR_H
#define PROBESD_PERF_COLLECTOR_H

#include "perf/settings.h"

struct collector;

/* Opens the events, disabled. */
struct collector *collector_new(const struct settings *settings, GError **error);
void collector_free(struct collector *collector);

bool collector_start(struct collector *collector, GError **error);
/* Takes a user stack at each hit of a tracepoint, from now on. */
bool collector_add_event(struct collector *collector, const char *name, uint64_t id,
                         const char *filter, GError **error);
/* Acknowledges `ticket` once all that came before is written. */
void collector_flush(struct collector *collector, uint64_t ticket, bool is_stop);

#endif
