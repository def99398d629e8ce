#include "reader/decompress.h"

#include "reader/reading.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    USUAL_SIZE = 1 << 20
};

GBytes *decompress_packet(const struct packet *packet)
{
    bool needs_room = true;

    for (size_t room = USUAL_SIZE; needs_room && room <= MAX_PACKET_SIZE; room *= 4) {
        uint8_t *packets = g_malloc(room);
        uLongf size = room;
        bool is_whole;
        bool lacks_memory;

        if (packet->compression_field == PACKET_ZSTD_PACKETS) {
            size = ZSTD_decompress(packets, room, packet->compressed.at,
                                   wire_size(packet->compressed));
            is_whole = !ZSTD_isError(size);
            needs_room = ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall;
            lacks_memory = ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation;
        } else {
            const int result =
                uncompress(packets, &size, packet->compressed.at, wire_size(packet->compressed));

            is_whole = result == Z_OK;
            needs_room = result == Z_BUF_ERROR;
            lacks_memory = result == Z_MEM_ERROR;
        }
        if (lacks_memory)
            g_error("failed to allocate memory");
        /* A copy, so that the next call finds the same pages and need not fault in new ones. */
        GBytes *result = is_whole ? g_bytes_new(packets, size) : NULL;
        g_free(packets);
        if (result)
            return result;
    }
    return NULL;
}
