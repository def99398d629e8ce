#ifndef PROBESD_READING_DECOMPRESS_H
#define PROBESD_READING_DECOMPRESS_H

#include "reading/packet.h"

/* Returns the framed packets within a compressed one, or NULL if it is damaged or holds more than
 * LARGEST_PACKET. */
GBytes *decompress_packet(const struct packet *packet);

#endif
