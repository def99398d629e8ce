/* Finds the packets in a trace's bytes. */
#ifndef PROBESD_LIB_FRAME_H
#define PROBESD_LIB_FRAME_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the packet at `*offset` and moves past it. Returns 1, or 0 at the end, or -ENODATA if the
 * bytes end within it, or -EBADMSG if no packet begins there. The size is set as soon as it is
 * known, even for a packet that is cut. */
static inline int next_frame(const uint8_t *bytes, size_t size, size_t *offset, const void **packet,
                             size_t *packet_size)
{
    enum {
        PACKET_TAG = 0x0a,
        LONGEST_LENGTH_BITS = 28, /* as in Perfetto */
    };
    size_t at = *offset;
    size_t length = 0;

    if (at >= size)
        return 0;
    if (bytes[at++] != PACKET_TAG)
        return -EBADMSG;
    for (unsigned shift = 0; shift == 0 || bytes[at - 1] & 0x80; shift += 7) {
        if (shift == LONGEST_LENGTH_BITS)
            return -EBADMSG;
        if (at == size)
            return -ENODATA;
        length |= (size_t)(bytes[at++] & 0x7f) << shift;
    }
    *packet_size = length;
    if (length > size - at)
        return -ENODATA;
    *packet = bytes + at;
    *offset = at + length;
    return 1;
}

#endif
