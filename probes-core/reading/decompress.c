#include "reading/decompress.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    USUAL_SIZE = 512 * 1024,
    LARGEST_SIZE = 64 << 20,
};

GByteArray *decompress_packet(const Pftrace__Packet *packet)
{
    g_autoptr(GByteArray) packets = g_byte_array_new();
    bool needs_room = true;

    for (guint room = USUAL_SIZE; needs_room && room <= LARGEST_SIZE; room *= 2) {
        uLongf size = g_byte_array_set_size(packets, room)->len;
        bool is_whole;

        if (packet->has_zstd_packets) {
            size = ZSTD_decompress(packets->data, room, packet->zstd_packets.data,
                                   packet->zstd_packets.len);
            is_whole = !ZSTD_isError(size);
            needs_room = ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall;
        } else {
            const int result = uncompress(packets->data, &size, packet->deflated_packets.data,
                                          packet->deflated_packets.len);

            is_whole = result == Z_OK;
            needs_room = result == Z_BUF_ERROR;
        }
        if (is_whole)
            return g_byte_array_set_size(g_steal_pointer(&packets), (guint)size);
    }
    return NULL;
}
