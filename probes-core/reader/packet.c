#include "reader/packet.h"

static bool has_facts(uint64_t tag)
{
    switch (tag) {
    case BYTES_TAG(PACKET_PROCESS_TREE):
    case BYTES_TAG(PACKET_INODE_FILE_MAP):
    case BYTES_TAG(PACKET_CLOCK_SNAPSHOT):
    case BYTES_TAG(PACKET_FTRACE_STATS):
    case BYTES_TAG(PACKET_TRACE_STATS):
    case BYTES_TAG(PACKET_SYSTEM_INFO):
    case BYTES_TAG(PACKET_TRACK_DESCRIPTOR):
    case BYTES_TAG(PACKET_SERVICE_EVENT):
    case BYTES_TAG(PACKET_TASK_RENAME):
    case BYTES_TAG(PACKET_TRIGGER):
    case BYTES_TAG(PACKET_FTRACE_SCOPE):
    case BYTES_TAG(PACKET_MACHINE_NAMES):
        return true;
    default:
        return false;
    }
}

bool packet_parse(struct wire bytes, struct packet *packet)
{
    static const struct packet empty;
    struct wire_field field;
    bool is_late = false;

    *packet = empty;
    packet->whole = bytes;
    while (wire_next(&bytes, &field)) {
        packet->has_facts |= has_facts(field.tag);
        switch (field.tag) {
        case BYTES_TAG(PACKET_FTRACE_EVENTS):
            packet->bundle = field.bytes;
            break;
        case VARINT_TAG(PACKET_TIMESTAMP):
            packet->time = MIN(field.number, INT64_MAX);
            break;
        case VARINT_TAG(PACKET_COMPLETE_UNTIL):
            packet->complete_until = MIN(field.number, INT64_MAX);
            break;
        case VARINT_TAG(PACKET_SEQUENCE_ID):
            packet->sequence = (uint32_t)field.number;
            break;
        case VARINT_TAG(PACKET_TIMESTAMP_CLOCK_ID):
            packet->clock = (uint32_t)field.number;
            break;
        case BYTES_TAG(PACKET_INTERNED_DATA):
            packet->interned = field.bytes;
            break;
        case BYTES_TAG(PACKET_DEFAULTS):
            packet->defaults = field.bytes;
            break;
        case VARINT_TAG(PACKET_SEQUENCE_FLAGS):
            packet->clears_state = field.number & SEQUENCE_STATE_CLEARED;
            packet->needs_state = field.number & SEQUENCE_NEEDS_STATE;
            break;
        case VARINT_TAG(PACKET_PREVIOUS_PACKET_DROPPED):
            packet->follows_drop = field.number != 0;
            break;
        case VARINT_TAG(PACKET_IS_LATE):
            is_late = field.number != 0;
            break;
        case BYTES_TAG(PACKET_DEFLATED_PACKETS):
        case BYTES_TAG(PACKET_ZSTD_PACKETS):
            packet->compression_field = (uint32_t)(field.tag >> 3);
            packet->compressed = field.bytes;
            break;
        case BYTES_TAG(PACKET_TRACK_EVENT):
        case BYTES_TAG(PACKET_TRIGGER):
        case BYTES_TAG(PACKET_PERF_SAMPLE):
        case BYTES_TAG(PACKET_STACK_SAMPLE):
        case BYTES_TAG(PACKET_SYS_STATS):
        case BYTES_TAG(PACKET_PROCESS_STATS):
            packet->record_field = (uint32_t)(field.tag >> 3);
            packet->record = field.bytes;
            break;
        default:
            break;
        }
    }
    /* This is for Perfetto, and repeats what another record says. */
    if (is_late)
        packet->record_field = 0;
    /* A poll means nothing without its time. */
    if (!packet->time &&
        (packet->record_field == PACKET_SYS_STATS || packet->record_field == PACKET_PROCESS_STATS))
        packet->record_field = 0;
    return bytes.at == bytes.end;
}
