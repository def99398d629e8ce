#include "output/compressor.h"

#include "output/chunk_pool.h"
#include "trace_fields.h"

#include <glib.h>
#include <probesd/writer.h>
#include <zlib.h>
#include <zstd.h>

enum {
    FRAMING_SIZE = 1 + 2 + 2 * PROBESD_NESTED_LENGTH_SIZE,
    SMALLEST_WORTHWHILE = 256,
};

struct compressor {
    struct compression compression;
    ZSTD_CCtx *zstd;
    uint8_t *packed;
};

struct compressor *compressor_new(struct compression compression)
{
    struct compressor *compressor = g_new(struct compressor, 1);

    *compressor =
        (struct compressor){compression, compression.codec == CODEC_ZSTD ? ZSTD_createCCtx() : NULL,
                            compression.codec == CODEC_NONE ? NULL : g_malloc(CHUNK_CAPACITY)};
    return compressor;
}

void compressor_free(struct compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
    g_free(compressor->packed);
    g_free(compressor);
}

/* Returns 0 if the result would not fit in `room`. */
static size_t compress_into(struct compressor *compressor, uint8_t *target, size_t room,
                            const uint8_t *packets, size_t size)
{
    uLongf deflated = room;

    /* Any slower level could not keep up with a busy machine. */
    if (compressor->compression.codec == CODEC_DEFLATE)
        return compress2(target, &deflated, packets, size, Z_BEST_SPEED) == Z_OK ? deflated : 0;
    const size_t result = compressor->zstd
                              ? ZSTD_compressCCtx(compressor->zstd, target, room, packets, size,
                                                  compressor->compression.level)
                              : 0;
    return ZSTD_isError(result) ? 0 : result;
}

const uint8_t *compressor_pack(struct compressor *compressor, const uint8_t *packets, size_t *size)
{
    if (compressor->compression.codec == CODEC_NONE || *size < SMALLEST_WORTHWHILE)
        return packets;
    const size_t packed_size = compress_into(compressor, compressor->packed + FRAMING_SIZE,
                                             *size - FRAMING_SIZE, packets, *size);
    if (!packed_size)
        return packets;

    uint8_t *const packet =
        probesd_encode_tag(compressor->packed, TRACE_PACKET, PROBESD_WIRE_BYTES) +
        PROBESD_NESTED_LENGTH_SIZE;
    uint8_t *const length = probesd_encode_tag(
        packet,
        compressor->compression.codec == CODEC_ZSTD ? PACKET_ZSTD_PACKETS : PACKET_DEFLATED_PACKETS,
        PROBESD_WIRE_BYTES);
    const uint8_t *const end = probesd_encode_nested_length(length, packed_size) + packed_size;
    probesd_encode_nested_length(packet - PROBESD_NESTED_LENGTH_SIZE, (size_t)(end - packet));
    *size = (size_t)(end - compressor->packed);
    return compressor->packed;
}
