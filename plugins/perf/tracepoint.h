/* What perf_event_open needs to know of a tracepoint. */
#ifndef PROBESD_PERF_TRACEPOINT_H
#define PROBESD_PERF_TRACEPOINT_H

#include "lib/error.h"

#include <stdint.h>

struct tracepoint {
    uint64_t id;
    uint32_t field_offset;
};

/* `name` is group/event or group:event. `field` may be NULL. */
bool tracepoint_find(const char *name, const char *field, struct tracepoint *found, GError **error);

#endif
