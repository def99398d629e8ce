#ifndef PROBESD_LIB_PAYLOAD_PACKET_H
#define PROBESD_LIB_PAYLOAD_PACKET_H

#include "trace_fields.h"

#include <probesd/plugin.h>

/* Opens a packet with a time and one payload. Pass the result to end_payload. */
static inline uint8_t *begin_payload(struct probesd_writer *writer, size_t room, uint64_t time,
                                     uint32_t field)
{
    probesd_begin_packet(writer, room);
    probesd_put_uint(writer, PACKET_TIMESTAMP, time);
    return probesd_begin_nested(writer, field);
}

static inline void end_payload(struct probesd_writer *writer, uint8_t *payload)
{
    probesd_end_nested(writer, payload);
    probesd_end_packet(writer);
}

#endif
