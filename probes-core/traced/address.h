/* Where Perfetto's service listens, written as its own programs take it. */
#ifndef PROBESD_TRACED_ADDRESS_H
#define PROBESD_TRACED_ADDRESS_H

#include "lib/error.h"

/* A path, @NAME or HOST:PORT; "" for the usual place. Returns a socket, or -1. An
 * address that can never work is EINVAL. */
int address_connect(const char *address, GError **error);

/* Whether the process at the other end has no fewer rights than we have, or than our sudo user. */
bool address_peer_is_trusted(int socket);

#endif
