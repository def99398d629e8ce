/* probesd --listen and --traced: their lives, from the start until a signal has ended their
 * sessions. */
#ifndef PROBESD_TOOLS_PROBESD_SERVE_H
#define PROBESD_TOOLS_PROBESD_SERVE_H

#include "daemon/daemon.h"
#include "tools/common/flag.h"
#include "traced/producer.h"

/* Sets the member of `settings` that the flag stands for. */
bool take_daemon_setting(struct daemon_settings *settings, const struct flag *flag,
                         const char *argument, GError **error);

void serve_clients(const struct registry *registry, const struct daemon_settings *settings,
                   GError **error);
void serve_traced(const struct registry *registry, const struct producer_settings *settings,
                  GError **error);

#endif
