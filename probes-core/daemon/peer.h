/* Who is at the other end of a connection, by the kernel's word. */
#ifndef PROBESD_DAEMON_PEER_H
#define PROBESD_DAEMON_PEER_H

#include "daemon/daemon_state.h"
#include "output/directory.h"

struct peer {
    pid_t pid;
    uid_t uid;
    gid_t gid;
    bool is_root; /* or the daemon's own user, who gains nothing through it */
};

/* Fills in `peer`, and fails unless that user may use the daemon. */
bool peer_admit(const struct daemon *daemon, int socket, struct peer *peer, GError **error);
bool peer_is_parent_of(const struct peer *peer, pid_t pid);
/* The directory `fd`, with the peer's rights. Its files go to the user behind the peer's sudo. */
struct directory peer_directory(const struct peer *peer, int socket, int fd);

#endif
