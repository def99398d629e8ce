#include "replay/expander.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

struct expander {
    enum compression compression;
    ZSTD_DCtx *zstd;
    z_stream zlib; /* for an expansion */
};

Expander *expander_new(enum compression compression)
{
    Expander *expander = g_new0(Expander, 1);

    expander->compression = compression;
    if (compression == COMPRESSION_ZSTD && !(expander->zstd = ZSTD_createDCtx()))
        g_error("out of memory");
    return expander;
}

void expander_free(Expander *expander)
{
    ZSTD_freeDCtx(expander->zstd);
    inflateEnd(&expander->zlib);
    g_free(expander);
}

bool expander_expand(Expander *expander, const void *block, size_t block_size, void *bytes,
                     size_t size)
{
    uLongf produced = size;

    if (expander->compression == COMPRESSION_ZSTD)
        return ZSTD_decompressDCtx(expander->zstd, bytes, size, block, block_size) == size;
    return expander->compression == COMPRESSION_ZLIB &&
           uncompress(bytes, &produced, block, block_size) == Z_OK && produced == size;
}

static ssize_t continue_zstd(ZSTD_DCtx *zstd, struct expansion *expansion, void *bytes, size_t most)
{
    ZSTD_inBuffer input = {expansion->input, expansion->left, 0};
    ZSTD_outBuffer output = {bytes, most, 0};
    const size_t result = ZSTD_decompressStream(zstd, &output, &input);

    *expansion = (struct expansion){expansion->input + input.pos, input.size - input.pos, !result};
    return ZSTD_isError(result) || (result && !input.size && !output.pos) ? -1
                                                                          : (ssize_t)output.pos;
}

static ssize_t continue_zlib(z_stream *zlib, struct expansion *expansion, void *bytes, size_t most)
{
    if (!zlib->state && inflateInit(zlib) != Z_OK)
        g_error("out of memory");
    zlib->next_in = expansion->input;
    zlib->avail_in = (uInt)expansion->left;
    zlib->next_out = bytes;
    zlib->avail_out = (uInt)most;
    const int result = inflate(zlib, Z_NO_FLUSH);
    *expansion = (struct expansion){zlib->next_in, zlib->avail_in, result == Z_STREAM_END};
    return result == Z_OK || result == Z_STREAM_END ? (ssize_t)(most - zlib->avail_out) : -1;
}

ssize_t expander_continue(Expander *expander, struct expansion *expansion, void *bytes, size_t most)
{
    return expander->zstd ? continue_zstd(expander->zstd, expansion, bytes, most)
                          : continue_zlib(&expander->zlib, expansion, bytes, most);
}
