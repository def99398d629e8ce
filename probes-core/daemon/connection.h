/* One client's socket. Nothing here waits: a client that does not read is not read from either. */
#ifndef PROBESD_DAEMON_CONNECTION_H
#define PROBESD_DAEMON_CONNECTION_H

#include "daemon/peer.h"

#include <probesd/host.h>

struct connection;

struct connection_handlers {
    /* Must lead to one reply, now or later. May take `*fd`, leaving -1. */
    void (*request)(struct connection *connection, const Control__Request *request, int *fd);
    /* Must free the connection. */
    void (*closed)(struct connection *connection);
};

struct connection {
    struct daemon *daemon;
    struct peer peer;
    struct served_session *session; /* that it created or attached to, or NULL */

    const struct connection_handlers *handlers;
    int socket;
    guint watch;
    GIOCondition watched;
    bool awaits_reply;
    GQueue unsent; /* GBytes */
    size_t unsent_size;
};

/* Takes `socket`. */
struct connection *connection_new(struct daemon *daemon, int socket,
                                  const struct connection_handlers *handlers);
void connection_free(struct connection *connection);

/* None of these calls a handler. */
void connection_reply(struct connection *connection, Control__Reply *reply);
/* Replies with nothing but the outcome. `error` is NULL for success. */
void connection_answer(struct connection *connection, const GError *error);
void connection_tell(struct connection *connection, enum probesd_log_level level, const char *text);
void connection_announce(struct connection *connection, Control__Change *change);

#endif
