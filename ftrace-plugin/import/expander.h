/* Decompresses the blocks of a trace.dat, each of which stands alone. */
#ifndef PROBESD_FTRACE_EXPANDER_H
#define PROBESD_FTRACE_EXPANDER_H

#include <glib.h>
#include <stdbool.h>

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
};

typedef struct expander Expander;

Expander *expander_new(enum compression compression);
void expander_free(Expander *expander);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expander, expander_free)

/* Fails unless the block gives exactly `size` bytes. */
bool expander_expand(Expander *expander, const void *block, size_t block_size, void *bytes,
                     size_t size);

#endif
