/* probesd --traced. */
#ifndef PROBESD_TOOLS_PROBESD_JOIN_TRACED_H
#define PROBESD_TOOLS_PROBESD_JOIN_TRACED_H

#include "traced/producer.h"

bool join_traced(const struct registry *registry, const struct producer_settings *settings,
                 GError **error);

#endif
