/* Lets plugins keep what is dear to set up from one session to the next, while sessions keep
 * coming. */
#ifndef PROBESD_DAEMON_PLUGIN_CACHE_H
#define PROBESD_DAEMON_PLUGIN_CACHE_H

#include "host/registry.h"

struct warmth {
    const struct registry *registry;
    guint settling;
    guint timer;
};

void warmth_begin(struct warmth *warmth, const struct registry *registry);
/* A session has gone. */
void warmth_renew(struct warmth *warmth);
void warmth_end(struct warmth *warmth);

#endif
