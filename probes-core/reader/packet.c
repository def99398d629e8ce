#include "reader/packet.h"

enum {
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    BOOT_CLOCK = 6,
};

/* As in trace.proto, but for the two that only Perfetto writes. */
enum {
    FTRACE_EVENTS = BYTES_TAG(1),
    PROCESS_TREE = BYTES_TAG(2),
    CLOCK_SNAPSHOT = BYTES_TAG(6),
    SYS_STATS = BYTES_TAG(7),
    TIMESTAMP = VARINT_TAG(8),
    PROCESS_STATS = BYTES_TAG(9),
    SEQUENCE_ID = VARINT_TAG(10),
    TRACK_EVENT = BYTES_TAG(11),
    INTERNED_DATA = BYTES_TAG(12),
    SEQUENCE_FLAGS = VARINT_TAG(13),
    FTRACE_STATS = BYTES_TAG(34),
    TRACE_STATS = BYTES_TAG(35),
    PREVIOUS_PACKET_DROPPED = VARINT_TAG(42),
    SYSTEM_INFO = BYTES_TAG(45),
    TRIGGER = BYTES_TAG(46),
    DEFLATED_PACKETS = BYTES_TAG(50),
    TIMESTAMP_CLOCK_ID = VARINT_TAG(58),
    PACKET_DEFAULTS = BYTES_TAG(59),
    TRACK_DESCRIPTOR = BYTES_TAG(60),
    SERVICE_EVENT = BYTES_TAG(69),
    TASK_RENAME = BYTES_TAG(120),
    ZSTD_PACKETS = BYTES_TAG(133),
};

enum framing frame_take_header(struct wire *frames, size_t *size)
{
    struct wire rest = *frames;
    uint64_t declared;

    if (rest.at == rest.end)
        return FRAMES_ENDED;
    if (*rest.at++ != FRAME_TAG)
        return FRAME_FOREIGN;
    if (!wire_take_varint(&rest, &declared))
        return wire_size(*frames) < LONGEST_FRAME_HEADER ? FRAME_CUT : FRAME_FOREIGN;
    if (declared > LARGEST_PACKET)
        return FRAME_FOREIGN;
    *size = (size_t)declared;
    *frames = rest;
    return FRAME_READ;
}

enum framing frame_take(struct wire *frames, struct wire *packet)
{
    struct wire rest = *frames;
    size_t size;
    const enum framing framing = frame_take_header(&rest, &size);

    if (framing != FRAME_READ)
        return framing;
    if (size > wire_size(rest))
        return FRAME_CUT;
    *packet = (struct wire){rest.at, rest.at + size};
    frames->at = packet->end;
    return FRAME_READ;
}

bool packet_parse(struct wire bytes, struct packet *packet)
{
    static const struct packet empty;
    struct wire_field field;

    *packet = empty;
    packet->whole = bytes;
    while (wire_next(&bytes, &field)) {
        switch (field.tag) {
        case FTRACE_EVENTS:
            packet->bundle = field.bytes;
            break;
        case TIMESTAMP:
            packet->time = MIN(field.number, INT64_MAX);
            break;
        case SEQUENCE_ID:
            packet->sequence = (uint32_t)field.number;
            break;
        case TRACK_EVENT:
            packet->track_event = field.bytes;
            break;
        case INTERNED_DATA:
            packet->interned = field.bytes;
            break;
        case SEQUENCE_FLAGS:
            packet->clears_state = field.number & STATE_CLEARED;
            packet->needs_sdk_state |= (field.number & NEEDS_STATE) != 0;
            break;
        case PREVIOUS_PACKET_DROPPED:
            packet->follows_drop = field.number != 0;
            break;
        case TRIGGER:
            packet->trigger = field.bytes;
            break;
        case DEFLATED_PACKETS:
            packet->deflated = field.bytes;
            break;
        case ZSTD_PACKETS:
            packet->zstd = field.bytes;
            break;
        case TIMESTAMP_CLOCK_ID:
        case PACKET_DEFAULTS:
            packet->needs_sdk_state |= field.number != BOOT_CLOCK;
            break;
        case SYS_STATS:
        case PROCESS_STATS:
            packet->has_samples = true;
            break;
        case PROCESS_TREE:
        case CLOCK_SNAPSHOT:
        case FTRACE_STATS:
        case TRACE_STATS:
        case SYSTEM_INFO:
        case TRACK_DESCRIPTOR:
        case SERVICE_EVENT:
        case TASK_RENAME:
            packet->has_facts = true;
            break;
        default:
            break;
        }
    }
    return bytes.at == bytes.end;
}
