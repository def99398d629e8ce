/* What a reader is given, and how its reading has gone. */
#ifndef PROBESD_READER_READING_H
#define PROBESD_READER_READING_H

#include "reader/wire.h"

enum {
    /* Both as stored and once decompressed. */
    MAX_PACKET_SIZE = 64 << 20,
    STREAM_WINDOW = 256 << 20,
};

struct reader_input {
    const char *name; /* for messages */
    int fd;           /* it stays the caller's, and must outlive the reader */
    /* If present, the trace is here and not in `fd`. Bytes that are no trace are then not refused,
     * but show in the status. They must outlive the reader. */
    struct wire bytes;
    /* May be NULL. Is shown each packet, after decompression and in the order of writing. It
     * returns false for one that it finds to be broken. */
    bool (*on_packet)(void *data, struct wire packet);
    void *data;
};

/* Of what has been read so far. */
struct reading_status {
    uint64_t size; /* of the whole packets */
    uint64_t packet_count;
    bool is_cut;     /* it ends in the middle of a packet */
    bool is_damaged; /* what follows `size` is no packet */
    uint64_t unreadable_packets;
    uint64_t unreadable_events;
    uint64_t sdk_events; /* track events in the form of Perfetto's SDK, which are left out */
    uint64_t misordered_records; /* earlier than the one before */
    bool is_late; /* a stream has brought records after their time was taken to be complete */
};

#endif
