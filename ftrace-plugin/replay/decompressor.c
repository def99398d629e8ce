#include "replay/decompressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

struct decompressor {
    enum compression compression;
    ZSTD_DCtx *zstd;
    z_stream zlib; /* for an decompression */
};

Decompressor *decompressor_new(enum compression compression)
{
    Decompressor *decompressor = g_new0(Decompressor, 1);

    decompressor->compression = compression;
    if (compression == COMPRESSION_ZSTD && !(decompressor->zstd = ZSTD_createDCtx()))
        g_error("out of memory");
    return decompressor;
}

void decompressor_free(Decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
    inflateEnd(&decompressor->zlib);
    g_free(decompressor);
}

bool decompress_block(Decompressor *decompressor, const void *block, size_t block_size, void *bytes,
                      size_t size)
{
    uLongf produced = size;

    if (decompressor->compression == COMPRESSION_ZSTD)
        return ZSTD_decompressDCtx(decompressor->zstd, bytes, size, block, block_size) == size;
    return decompressor->compression == COMPRESSION_ZLIB &&
           uncompress(bytes, &produced, block, block_size) == Z_OK && produced == size;
}

static ssize_t continue_zstd(ZSTD_DCtx *zstd, struct decompression *decompression, void *bytes,
                             size_t max_size)
{
    ZSTD_inBuffer input = {decompression->input, decompression->left, 0};
    ZSTD_outBuffer output = {bytes, max_size, 0};
    const size_t result = ZSTD_decompressStream(zstd, &output, &input);

    *decompression =
        (struct decompression){decompression->input + input.pos, input.size - input.pos, !result};
    return ZSTD_isError(result) || (result && !input.size && !output.pos) ? -1
                                                                          : (ssize_t)output.pos;
}

static ssize_t continue_zlib(z_stream *zlib, struct decompression *decompression, void *bytes,
                             size_t max_size)
{
    if (!zlib->state && inflateInit(zlib) != Z_OK)
        g_error("out of memory");
    zlib->next_in = decompression->input;
    zlib->avail_in = (uInt)decompression->left;
    zlib->next_out = bytes;
    zlib->avail_out = (uInt)max_size;
    const int result = inflate(zlib, Z_NO_FLUSH);
    *decompression = (struct decompression){zlib->next_in, zlib->avail_in, result == Z_STREAM_END};
    return result == Z_OK || result == Z_STREAM_END ? (ssize_t)(max_size - zlib->avail_out) : -1;
}

ssize_t decompress_more(Decompressor *decompressor, struct decompression *decompression,
                        void *bytes, size_t max_size)
{
    return decompressor->zstd ? continue_zstd(decompressor->zstd, decompression, bytes, max_size)
                              : continue_zlib(&decompressor->zlib, decompression, bytes, max_size);
}
