/* Initializers for protobuf-c's messages. */
#ifndef PROBESD_LIB_MESSAGE_INIT_H
#define PROBESD_LIB_MESSAGE_INIT_H

#include <protobuf-c/protobuf-c.h>

/* Sets an optional number. */
#define PRESENT(member, value) .has_##member = 1, .member = (value)
#define MESSAGE_OF(type) .base = PROTOBUF_C_MESSAGE_INIT(&type##__descriptor)

#endif
