/* One of the service's sessions, run as one of ours. The service commands each of its data sources
 * by itself, but they start, flush and stop together, so that they can use each other's topics. */
#ifndef PROBESD_TRACED_TRACED_SESSION_H
#define PROBESD_TRACED_TRACED_SESSION_H

#include "host/session.h"
#include "traced/shared_memory_writer.h"

/* It must outlive its sessions. */
struct traced_connection {
    const struct registry *registry;
    struct channel channel;
    bool is_trusted; /* with the options that are for root */
    bool verbose;
    GPtrArray *sessions; /* each adds and removes itself */
};

struct traced_session;

/* Notes the data source with this id, in a session that is still gathering its sources. */
void traced_sessions_add_source(struct traced_connection *connection, uint64_t id,
                                ProtobufCBinaryData config);
/* The service has answered `request`, and so has said all that it had to say before. */
void traced_sessions_note_reply(const struct traced_connection *connection, uint64_t request);

void traced_sessions_start(const struct traced_connection *connection, uint64_t id);
void traced_sessions_stop(const struct traced_connection *connection, uint64_t id);
/* Stops them unasked. */
void traced_sessions_stop_all(const struct traced_connection *connection);
bool traced_sessions_are_running(const struct traced_connection *connection);
/* Ends them at once, with nothing more said to the service. */
void traced_sessions_abandon(struct traced_connection *connection);

/* The running sessions that have any of these sources. */
GPtrArray *traced_sessions_find(const struct traced_connection *connection,
                                const Traced__Command__Instances *instances);
/* Writes again what a ring may have overwritten: descriptions, and errors of the set-up. */
void traced_sessions_repeat(const struct traced_connection *connection, struct session *session);

#endif
