/* One of the service's sessions, run as one of ours. The service commands each of its data sources
 * by itself, but they start, flush and stop together, so that they can use each other's topics. */
#ifndef PROBESD_TRACED_TRACED_SESSION_H
#define PROBESD_TRACED_TRACED_SESSION_H

#include "host/session.h"
#include "traced/shared_memory_writer.h"

/* It must outlive its tenants. */
struct lodging {
    const struct registry *registry;
    struct route route;
    bool is_trusted; /* with the options that are for root */
    bool verbose;
    GPtrArray *tenants; /* each adds and removes itself */
};

struct tenant;

/* Notes the data source with this id, in a tenant that is still gathering its sources. */
void tenants_add_source(struct lodging *lodging, uint64_t id, ProtobufCBinaryData config);
/* The service has answered `request`, and so has said all that it had to say before. */
void tenants_note_reply(const struct lodging *lodging, uint64_t request);

void tenants_start(const struct lodging *lodging, uint64_t id);
void tenants_stop(const struct lodging *lodging, uint64_t id);
/* Stops them unasked. */
void tenants_stop_all(const struct lodging *lodging);
bool tenants_are_running(const struct lodging *lodging);
/* Ends them at once, with nothing more said to the service. */
void tenants_evict(struct lodging *lodging);

/* The running sessions that have any of these sources. */
GPtrArray *tenants_find_sessions(const struct lodging *lodging,
                                 const Traced__Command__Instances *instances);
/* Writes again what went wrong while a running session was being set up. */
void tenants_repeat_notes(const struct lodging *lodging, const struct session *session);

#endif
