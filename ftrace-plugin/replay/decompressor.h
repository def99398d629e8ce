/* Decompresses the blocks of a trace.dat, each of which stands alone. */
#ifndef PROBESD_FTRACE_REPLAY_DECOMPRESSOR_H
#define PROBESD_FTRACE_REPLAY_DECOMPRESSOR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
};

typedef struct decompressor Decompressor;

Decompressor *decompressor_new(enum compression compression);
void decompressor_free(Decompressor *decompressor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decompressor, decompressor_free)

/* Fails unless the block gives exactly `size` bytes. */
bool decompress_block(Decompressor *decompressor, const void *block, size_t block_size, void *bytes,
                      size_t size);

/* A block that is decompressed a part at a time. A decompressor serves only one. */
struct decompression {
    const uint8_t *input;
    size_t left; /* the caller adds more when this is 0, until there is no more */
    bool has_ended;
};

/* Returns how many bytes it gave, which may be none yet, or -1 if the block is damaged or cut. */
ssize_t decompress_more(Decompressor *decompressor, struct decompression *decompression,
                        void *bytes, size_t max_size);

#endif
