/* Reads the Event messages of a bundle, down to their payloads. */
#ifndef PROBESD_READER_MESSAGES_H
#define PROBESD_READER_MESSAGES_H

#include "reader/record.h"

enum {
    PERFETTO_EVENT_COMMON_FLAGS = 5
};

struct message {
    uint64_t time; /* NO_TIME if there is no message */
    int32_t pid;
    bool has_flags;
    uint32_t flags;
    uint64_t number; /* of the payload */
    struct wire payload;
    struct wire supplement;
};

WIRE_INLINE bool message_parse(struct wire bytes, struct message *message)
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

/* Finds the next message with that tag, and the supplement that may follow it. A probe's event
 * counts as any other. */
WIRE_INLINE void message_find(struct wire *run, uint64_t tag, struct message *message,
                              uint64_t *unreadable)
{
    struct wire rest = *run;
    struct wire_field field;

    while (wire_next(&rest, &field)) {
        if (field.tag != tag &&
            (tag != BYTES_TAG(BUNDLE_EVENT) || field.tag != BYTES_TAG(BUNDLE_PROBE_EVENT)))
            continue;
        if (G_UNLIKELY(!message_parse(field.bytes, message))) {
            ++*unreadable;
            continue;
        }
        *run = rest;
        if (rest.at != rest.end && *rest.at != BYTES_TAG(BUNDLE_EVENT) &&
            wire_next(&rest, &field) && field.tag == BYTES_TAG(BUNDLE_SUPPLEMENT)) {
            message->supplement = field.bytes;
            *run = rest;
        }
        return;
    }
    *run = rest;
    message->time = NO_TIME;
}

#endif
