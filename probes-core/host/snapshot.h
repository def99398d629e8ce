/* Copies of a session's buffers, each written by a thread of its own while recording goes on. */
#ifndef PROBESD_HOST_SNAPSHOT_H
#define PROBESD_HOST_SNAPSHOT_H

#include "host/session_state.h"

struct snapshot_request {
    int fd;
    uint64_t since; /* leave out older events where that is easy; 0 keeps all */
    session_snapshot_fn *done;
    void *data;
};

/* Describes and flushes first, unless the session has stopped. */
void snapshot_take(struct session *session, struct snapshot_request request);
/* The same for a client, who may be refused. */
void snapshot_on_request(struct session *session, struct snapshot_request request);
/* Abandons those in progress, without calling back. */
void snapshot_cancel_all(struct session *session);

#endif
