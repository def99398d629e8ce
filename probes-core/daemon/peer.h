/* Who is at the other end of a connection, by the kernel's word. */
#ifndef PROBESD_DAEMON_PEER_H
#define PROBESD_DAEMON_PEER_H

#include "daemon/daemon_state.h"

struct peer {
    pid_t pid;
    uid_t uid;
    gid_t gid;
    bool is_root; /* or the daemon's own user, who gains nothing through it */
};

/* Fills in `peer`, and fails unless that user may use the daemon. */
bool peer_admit(const struct daemon *daemon, int socket, struct peer *peer, GError **error);
bool peer_is_parent_of(const struct peer *peer, pid_t pid);
/* Leaves both as they are unless the peer is root by way of sudo. */
void peer_find_sudo_user(const struct peer *peer, uid_t *uid, gid_t *gid);

#endif
