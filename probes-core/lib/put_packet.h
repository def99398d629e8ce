#ifndef PROBESD_LIB_PUT_PACKET_H
#define PROBESD_LIB_PUT_PACKET_H

#include "lib/message_init.h"
#include "trace.pb-c.h"
#include "trace_fields.h"

#include <probesd/plugin.h>

/* Writes a packet that is rare enough to be built with protobuf-c. */
static inline void put_packet(struct probesd_writer *writer, const Pftrace__Packet *packet)
{
    if (probesd_begin_packet(writer, pftrace__packet__get_packed_size(packet)))
        writer->cursor += pftrace__packet__pack(packet, writer->cursor);
    probesd_end_packet(writer);
}

#endif
