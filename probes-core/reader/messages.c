#include "reader/messages.h"

enum {
    PERFETTO_EVENT_COMMON_FLAGS = 5
};

WIRE_INLINE bool parse(struct wire bytes, struct message *message)
{
    struct wire_field field;

    *message = (struct message){0};
    while (wire_next(&bytes, &field)) {
        if (field.tag == VARINT_TAG(EVENT_TIMESTAMP)) {
            message->time = field.number;
        } else if (field.tag == VARINT_TAG(EVENT_PID)) {
            message->pid = (int32_t)field.number;
        } else if (field.bytes.at && !message->payload.at) {
            message->number = field.tag >> 3;
            message->payload = field.bytes;
        } else if (field.tag == VARINT_TAG(PERFETTO_EVENT_COMMON_FLAGS)) {
            message->has_flags = true;
            message->flags = (uint32_t)field.number;
        }
    }
    return bytes.at == bytes.end && message->payload.at && message->time != NO_TIME;
}

void message_find(struct wire *run, uint64_t tag, struct message *message, uint64_t *unreadable)
{
    struct wire rest = *run;
    struct wire_field field;

    while (wire_next(&rest, &field)) {
        if (field.tag != tag &&
            (tag != BYTES_TAG(BUNDLE_EVENT) || field.tag != BYTES_TAG(BUNDLE_PROBE_EVENT)))
            continue;
        if (G_LIKELY(parse(field.bytes, message))) {
            message_take_supplement(&rest, message);
            *run = rest;
            return;
        }
        ++*unreadable;
    }
    *run = rest;
    message->time = NO_TIME;
}
