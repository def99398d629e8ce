/* What each verb of the control protocol does, and who may use it on which session. */
#ifndef PROBESD_DAEMON_REQUESTS_H
#define PROBESD_DAEMON_REQUESTS_H

#include "daemon/connection.h"

/* A connection_handlers.request. */
void serve_request(struct connection *connection, const Control__Request *request, int *fd);

#endif
