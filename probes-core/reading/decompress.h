#ifndef PROBESD_READING_DECOMPRESS_H
#define PROBESD_READING_DECOMPRESS_H

#include "trace.pb-c.h"

#include <glib.h>
#include <stdbool.h>

static inline bool packet_is_compressed(const Pftrace__Packet *packet)
{
    return packet->has_deflated_packets || packet->has_zstd_packets;
}

/* Returns the framed packets within a compressed one, or NULL if it is damaged or over 64 MiB. */
GByteArray *decompress_packet(const Pftrace__Packet *packet);

#endif
