/* The frame and the envelope of a packet. */
#ifndef PROBESD_READER_PACKET_H
#define PROBESD_READER_PACKET_H

#include "reader/wire.h"

enum {
    FRAME_TAG = 0x0a,
    LONGEST_FRAME_HEADER = 11,
    /* Both as stored and once decompressed. */
    LARGEST_PACKET = 64 << 20,
    /* Of threads, tracks, symbols or the machine. Unpacking can take fifty times its size. */
    LARGEST_DESCRIPTION = 8 << 20,
};

enum framing {
    FRAME_READ,
    FRAMES_ENDED,
    FRAME_CUT,
    FRAME_FOREIGN,
};

/* Moves past the header of a frame, and gives the size of the packet that follows. */
enum framing frame_take_header(struct wire *frames, size_t *size);
/* Moves past a whole frame. */
enum framing frame_take(struct wire *frames, struct wire *packet);

struct packet {
    struct wire whole;
    uint64_t time;
    uint32_t sequence;
    bool clears_state;
    bool follows_drop;
    bool needs_sdk_state; /* its time or names depend on what only Perfetto's SDK writes */
    bool has_facts;       /* about the machine, threads, tracks, clocks or losses */
    bool has_samples;     /* polled from /proc */
    struct wire bundle;
    struct wire interned;
    struct wire track_event;
    struct wire trigger;
    struct wire deflated;
    struct wire zstd;
};

bool packet_parse(struct wire bytes, struct packet *packet);

static inline bool packet_is_compressed(const struct packet *packet)
{
    return packet->deflated.at || packet->zstd.at;
}

#endif
