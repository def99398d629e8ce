/* What clients may take of the daemon. Users other than root each get half of a limit at most. */
#ifndef PROBESD_DAEMON_LIMITS_H
#define PROBESD_DAEMON_LIMITS_H

#include "daemon/served_session.h"
#include "host/session_config.h"

void limits_set_defaults(struct daemon_settings *settings);
bool limits_admit_connection(const struct daemon *daemon, const struct peer *peer, GError **error);
bool limits_admit_session(const struct daemon *daemon, const struct peer *peer,
                          const struct session_config *config, GError **error);
/* A snapshot keeps what the ring has dropped since, for as long as its reader likes. */
bool limits_admit_snapshot(const struct served_session *served, const struct peer *peer,
                           GError **error);

#endif
