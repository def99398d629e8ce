/* A client's state, and its exchange of requests and notices with the daemon. */
#ifndef PROBESD_CLIENT_LINK_H
#define PROBESD_CLIENT_LINK_H

#include "client/reason.h"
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
    GString *reason;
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
int link_open(struct probesd_client *client, const char *path);
void link_close(struct probesd_client *client);

/* Fails unless a request could be sent now. */
int link_check_ready(struct probesd_client *client);
/* `fd` is -1 for none. Returns the result, or -EINPROGRESS if it must not block. */
int link_ask(struct probesd_client *client, const Control__Request *request, int fd,
             bool is_blocking);
/* Handles the notices that have come. */
void link_receive(struct probesd_client *client);
/* Waits for the socket or the stream. Returns false at the deadline, on the monotonic clock. */
bool link_wait(const struct probesd_client *client, gint64 deadline_us);
gint64 link_deadline(int timeout_ms);

/* How the session ended. */
int link_session_result(struct probesd_client *client);
/* Drops an ended session, with what was not taken of its trace. */
void link_forget_session(struct probesd_client *client);

#endif
