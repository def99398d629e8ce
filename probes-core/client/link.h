/* A client's state, and its exchange of requests and notices with the daemon. */
#ifndef PROBESD_CLIENT_LINK_H
#define PROBESD_CLIENT_LINK_H

#include "client/result.h"
#include "protocol/wire.h"

#include <probesd/client.h>

enum {
    NO_DEADLINE = -1
};

struct probesd_client {
    int socket; /* -1 when it is not connected */
    int poller; /* an epoll set of the socket and the stream */
    bool has_lost_daemon;
    bool is_blocking;
    GError *error; /* the last, or NULL */
    probesd_message_fn *on_message;
    void *message_data;
    probesd_snapshot_fn *on_snapshot;
    void *snapshot_data;

    bool is_asking; /* from a request until its result is given */
    Control__Verb verb;
    Control__Notice *reply; /* to the last request, once it has come */

    enum probesd_state state;
    Control__Notice *ending; /* NULL in an ended session means that the daemon went first */
    int buffer;              /* a memory file, or -1 */
    struct packet_stream *stream;
};

/* Connects, and waits for the daemon's greeting. */
bool link_open(struct probesd_client *client, const char *path, GError **error);
void link_close(struct probesd_client *client);

/* Fails unless a request could be sent now. */
bool link_check_ready(const struct probesd_client *client, GError **error);
/* `fd` is -1 for none. Fails with EINPROGRESS if it must not block. */
bool link_ask(struct probesd_client *client, const Control__Request *request, int fd,
              bool is_blocking, GError **error);
/* See probesd_client_dispatch. */
bool link_dispatch(struct probesd_client *client, GError **error);
/* Handles the notices that have come. */
void link_receive(struct probesd_client *client);
/* Waits for the socket or the stream. Returns false at the deadline, on the monotonic clock. */
bool link_wait(const struct probesd_client *client, gint64 deadline_us);
gint64 link_deadline(int timeout_ms);

/* How the session ended. */
bool link_session_result(const struct probesd_client *client, GError **error);
/* Drops an ended session, with what was not taken of its trace. */
void link_forget_session(struct probesd_client *client);

#endif
