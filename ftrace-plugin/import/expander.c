#include "import/expander.h"

#include <zlib.h>
#include <zstd.h>

struct expander {
    enum compression compression;
    ZSTD_DCtx *zstd;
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
