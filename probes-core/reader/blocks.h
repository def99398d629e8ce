/* The parts of a trace that are loaded as a whole: one compressed packet, or a run of others. */
#ifndef PROBESD_READER_BLOCKS_H
#define PROBESD_READER_BLOCKS_H

#include "lib/cpus.h"
#include "reader/input.h"

enum {
    /* Stands for the CPU of the packets that have a record other than kernel events. */
    NO_CPU = MAX_CPUS + 1
};

struct packet_place {
    uint32_t sequence;
    uint32_t cpu;
    uint32_t offset; /* of its frame */
};

struct block {
    struct trace_input *input;
    uint64_t offset;
    uint32_t size;
    bool is_compressed;
    GBytes *stored; /* a stream's bytes, which cannot be read again */

    /* While it is loaded. */
    unsigned users;
    GBytes *frames;
    GArray *places; /* struct packet_place, in the order of its members */
};

/* `frames` is a part of the input's latest run. */
struct block *block_new(struct trace_input *input, struct wire frames, bool is_compressed);
struct block *block_ref(struct block *block);
void block_unref(struct block *block);

/* A load holds a reference. It cannot fail on a block that is loaded already. */
bool block_load(struct block *block, GError **error);
void block_unload(struct block *block);

/* The position in `places` of the first that is not before `place`. */
guint block_find_place(const struct block *block, struct packet_place place);
struct wire block_packet_at(const struct block *block, guint position);

#endif
