/* A connection to the service's ProducerPort: frames, calls and their replies. */
#ifndef PROBESD_TRACED_LINK_H
#define PROBESD_TRACED_LINK_H

#include "lib/error.h"
#include "trace_fields.h"
#include "traced.pb-c.h"

#include <stdatomic.h>

/* With its length. */
#define LARGEST_FRAME ((size_t)128 * 1024)

struct link;

/* The calls come on the event loop. */
struct link_owner {
    void (*ready)(void *data);
    /* An error closes the link. */
    bool (*reply)(void *data, uint64_t request, ProtobufCBinaryData result, GError **error);
    /* The only one that may free the link, and it must. */
    void (*closed)(void *data, const char *reason);
    void *data;
};

/* Takes ownership of the socket. */
struct link *link_new(int socket, const struct link_owner *owner);
void link_free(struct link *link);

/* From any thread, once it is ready. These never wait. `arguments` may be NULL. */
void link_tell(struct link *link, const char *method, const ProtobufCMessage *arguments);
uint64_t link_ask(struct link *link, const char *method, const ProtobufCMessage *arguments);

/* Not on the event loop: waits until the socket has taken all that was said. */
bool link_drain(struct link *link, const atomic_bool *cancelled);

/* The descriptor that came last, which becomes the caller's; or -1. */
int link_take_descriptor(struct link *link);

#endif
