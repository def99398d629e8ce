#ifndef PROBESD_READER_DECOMPRESS_H
#define PROBESD_READER_DECOMPRESS_H

#include "reader/packet.h"

/* Returns the framed packets within a compressed one, or NULL if it is damaged or holds more than
 * MAX_PACKET_SIZE. */
GBytes *decompress_packet(const struct packet *packet);

#endif
