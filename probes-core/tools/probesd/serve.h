/* probesd --listen: the daemon's flags, and its life from start to SIGTERM. */
#ifndef PROBESD_TOOLS_PROBESD_SERVE_H
#define PROBESD_TOOLS_PROBESD_SERVE_H

#include "daemon/daemon.h"
#include "tools/common/flag.h"

/* Sets the member of `settings` that the flag stands for. */
bool take_daemon_setting(struct daemon_settings *settings, const struct flag *flag,
                         const char *argument, GError **error);

bool serve(const struct registry *registry, const struct daemon_settings *settings, GError **error);

#endif
