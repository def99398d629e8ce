/* The envelope of a packet. */
#ifndef PROBESD_READER_PACKET_H
#define PROBESD_READER_PACKET_H

#include "lib/frame.h"
#include "reader/wire.h"
#include "trace_fields.h"

enum {
    /* Of threads, tracks, symbols or the machine. Unpacking can take fifty times its size. */
    MAX_DESCRIPTION_SIZE = 8 << 20,
};

/* Moves past a whole frame, if there is one. */
static inline bool frame_take(struct wire *frames, struct wire *packet)
{
    const void *bytes;
    size_t offset = 0;
    size_t size;

    if (next_frame(frames->at, wire_size(*frames), &offset, &bytes, &size) <= 0)
        return false;
    *packet = wire_of(bytes, size);
    frames->at += offset;
    return true;
}

struct packet {
    struct wire whole;
    uint64_t time;
    uint64_t complete_until;
    uint32_t sequence;
    uint32_t clock; /* 0 for the sequence's default */
    bool clears_state;
    bool needs_state;
    bool follows_drop;
    bool has_facts; /* about the machine, threads, tracks, files, clocks or losses */
    /* The PACKET_ field that has a record other than kernel events, or 0. */
    uint32_t record_field;
    struct wire record;
    uint32_t compression_field; /* likewise */
    struct wire compressed;
    struct wire bundle;
    struct wire interned;
    struct wire defaults;
};

bool packet_parse(struct wire bytes, struct packet *packet);

#endif
