/* Names the plugin that crashes the process, exits it, runs it out of memory or never returns from
 * a callback. What was already handed to the output gets time to reach it, and what the plugins
 * have set up is undone. */
#ifndef PROBESD_HOST_GUARD_H
#define PROBESD_HOST_GUARD_H

#include "host/registry.h"

/* For a program's main. Without it, the others do nothing. */
void guard_install(const struct registry *registry);
/* Before main returns. */
void guard_allow_exit(void);

/* Around a callback on the event loop. A `timeout_ms` of 0 is unlimited. */
void guard_enter(const char *plugin_name, uint64_t timeout_ms);
void guard_leave(void);

#endif
