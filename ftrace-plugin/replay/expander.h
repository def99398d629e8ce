/* Decompresses the blocks of a trace.dat, each of which stands alone. */
#ifndef PROBESD_FTRACE_REPLAY_EXPANDER_H
#define PROBESD_FTRACE_REPLAY_EXPANDER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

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

/* A block that is expanded a piece at a time. An expander serves only one. */
struct expansion {
    const uint8_t *input;
    size_t left; /* the caller adds more when this is 0, until there is no more */
    bool has_ended;
};

/* Returns how many bytes it gave, which may be none yet, or -1 if the block is damaged or cut. */
ssize_t expander_continue(Expander *expander, struct expansion *expansion, void *bytes,
                          size_t most);

#endif
