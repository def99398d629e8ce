/* One session, recorded by the daemon. */
#ifndef PROBESD_TOOLS_PROBESCTL_REMOTE_RECORD_H
#define PROBESD_TOOLS_PROBESCTL_REMOTE_RECORD_H

#include "tools/common/session_flags.h"

#include <probesd/client.h>

/* Returns the exit status, and sets `error` if the session did not start. */
int remote_record(struct probesd_client *client, const struct session_flags *flags, bool detach,
                  GError **error);

/* Turns the result of a call on `client` into a command's error. */
bool client_succeeded(const struct probesd_client *client, int result, GError **error);
/* The exit status for a session's result, whose reasons its messages have already given. */
int status_of_session(const struct probesd_client *client, int result, GError **error);

#endif
