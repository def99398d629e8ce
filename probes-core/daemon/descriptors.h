/* Descriptors that clients pass. The daemon writes to them with its own privileges, and whatever is
 * behind them may never answer. */
#ifndef PROBESD_DAEMON_DESCRIPTORS_H
#define PROBESD_DAEMON_DESCRIPTORS_H

#include "daemon/peer.h"

/* For both, `fd` is -1 if none was passed. */
bool descriptor_check_output(int fd, const struct peer *peer, GError **error);
bool descriptor_check_directory(int fd, const struct peer *peer, GError **error);

/* These never wait, and pass over -1. */
void descriptor_close(int fd);
void descriptors_close(const int *fds, guint count);

#endif
