/* The control protocol's messages on a socket, for both of its ends. */
#ifndef PROBESD_PROTOCOL_WIRE_H
#define PROBESD_PROTOCOL_WIRE_H

#include "control.pb-c.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/un.h>

enum {
    WIRE_VERSION = 1,
    /* Fits the default buffer of a socket. */
    WIRE_LARGEST_MESSAGE = 128 * 1024,
    WIRE_LEVEL_WARNING = 1,
    WIRE_LEVEL_INFO = 2,
    WIRE_LEVEL_SNAPSHOT = 3,
};

/* Fails if the path is empty or too long. */
bool wire_address(const char *path, struct sockaddr_un *address);

/* An outcome stands for an errno, and success for 0. Those without a counterpart are failures. */
Control__Outcome wire_outcome(int code);
int wire_errno(Control__Outcome outcome);

GBytes *wire_pack(const ProtobufCMessage *message);

/* Neither of these waits. They return 0 or a negative errno. `fd` is -1 for none. */
int wire_send(int socket, GBytes *message, int fd);
/* -ECONNRESET is the end of the connection. After -EMSGSIZE and -EBADMSG the message is gone and
 * the next can be read. Each descriptor that came is added to `fds`, whatever the result; with
 * NULL, none is accepted. */
int wire_receive(int socket, const ProtobufCMessageDescriptor *type, ProtobufCMessage **message,
                 GArray *fds);
/* The same without unpacking, and for a stream too. Returns how many bytes came. */
ssize_t wire_receive_bytes(int socket, void *bytes, size_t capacity, GArray *fds);

#endif
