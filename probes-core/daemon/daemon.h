/* Serves sessions to the clients of a socket, on GLib's default main context. */
#ifndef PROBESD_DAEMON_DAEMON_H
#define PROBESD_DAEMON_DAEMON_H

#include "daemon/settings.h"
#include "host/registry.h"

struct daemon;

/* The registry must outlive the daemon. */
struct daemon *daemon_new(const struct registry *registry, const struct daemon_settings *settings,
                          GError **error);
/* Takes no more clients or sessions, and stops those sessions that it has. */
void daemon_shut_down(struct daemon *daemon);
bool daemon_has_sessions(const struct daemon *daemon);
/* Gives up on the sessions that are left. */
void daemon_free(struct daemon *daemon);

#endif
