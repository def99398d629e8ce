/* A trace file as blocks of whole packets, which can be read again in any order. A block is one
 * compressed packet, or a run of others. */
#ifndef PROBESD_READER_BLOCKS_H
#define PROBESD_READER_BLOCKS_H

#include "reader/packet.h"

struct blocks;

/* "-" is standard input. What cannot seek is first copied to a nameless temporary file. */
struct blocks *blocks_open(const char *path, GError **error);
/* Every block must have been released. */
void blocks_free(struct blocks *blocks);
/* For messages. */
const char *blocks_name(const struct blocks *blocks);

typedef bool block_fn(void *data, uint32_t index, struct wire frames, GError **error);

struct scan_result {
    enum framing ending;
    uint64_t size; /* of the whole frames */
    uint64_t unreadable_packets;
};

/* Shows each block in turn. Fails if the file cannot be read or is no trace, or if `visit` does. */
bool blocks_scan(struct blocks *blocks, block_fn *visit, void *data, struct scan_result *result,
                 GError **error);

/* Gives the frames of a block that was scanned. Those who hold one block share its memory. */
GBytes *blocks_load(struct blocks *blocks, uint32_t index, GError **error);
/* A place for an array that describes a block that is held. It starts as NULL, and goes with it. */
GArray **blocks_contents(struct blocks *blocks, uint32_t index);
size_t blocks_held_size(const struct blocks *blocks);

#endif
