/* The daemon's socket: the one that systemd passes, or else one of its own. */
#ifndef PROBESD_DAEMON_LISTENER_H
#define PROBESD_DAEMON_LISTENER_H

#include <glib.h>
#include <sys/types.h>

struct listener;

/* Takes `socket`. */
typedef void client_fn(void *data, int socket);

/* `group` may use the socket too, unless it is -1. */
struct listener *listener_new(const char *path, gid_t group, client_fn *on_client, void *data,
                              GError **error);
/* Removes a socket of its own. */
void listener_free(struct listener *listener);

#endif
