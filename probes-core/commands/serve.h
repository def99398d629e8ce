/* probesd --listen: the daemon's flags, and its life from start to SIGTERM. */
#ifndef PROBESD_COMMANDS_SERVE_H
#define PROBESD_COMMANDS_SERVE_H

#include "commands/flag.h"
#include "daemon/daemon.h"

/* Sets the member of `settings` that the flag stands for. */
bool take_daemon_setting(struct daemon_settings *settings, const struct flag *flag,
                         const char *argument, GError **error);

bool serve(const struct registry *registry, const struct daemon_settings *settings, GError **error);

#endif
