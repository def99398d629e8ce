/* Lets plugins keep what is dear to set up from one session to the next, while sessions keep
 * coming. */
#ifndef PROBESD_DAEMON_PLUGIN_CACHE_H
#define PROBESD_DAEMON_PLUGIN_CACHE_H

#include "host/registry.h"

struct plugin_cache {
    const struct registry *registry;
    guint settling;
    guint timer;
};

void plugin_cache_begin(struct plugin_cache *cache, const struct registry *registry);
/* A session has gone. */
void plugin_cache_renew(struct plugin_cache *cache);
void plugin_cache_end(struct plugin_cache *cache);

#endif
