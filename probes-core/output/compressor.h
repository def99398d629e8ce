/* Wraps runs of whole packets in one compressed packet each. */
#ifndef PROBESD_OUTPUT_COMPRESSOR_H
#define PROBESD_OUTPUT_COMPRESSOR_H

#include <stddef.h>
#include <stdint.h>

enum codec {
    CODEC_NONE,
    CODEC_DEFLATE,
    CODEC_ZSTD,
};

struct compression {
    enum codec codec;
    int level; /* of zstd; 0 for its default */
};

struct compressor;

struct compressor *compressor_new(struct compression compression);
void compressor_free(struct compressor *compressor);
/* Takes a chunk's worth at most, and updates `size`. The result lasts until the next call, and is
 * `packets` itself where compressing would gain nothing. */
const uint8_t *compressor_pack(struct compressor *compressor, const uint8_t *packets, size_t *size);

#endif
