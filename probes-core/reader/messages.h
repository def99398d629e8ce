/* Reads the Event messages of a bundle, down to their payloads. */
#ifndef PROBESD_READER_MESSAGES_H
#define PROBESD_READER_MESSAGES_H

#include "reader/record.h"

struct message {
    uint64_t time; /* NO_TIME if there is no message */
    int32_t pid;
    bool has_flags;
    uint32_t flags;
    uint64_t number;                     /* of the payload */
    const struct trace_event_type *type; /* if the caller has looked it up */
    struct wire payload;
    struct wire supplement;
};

enum {
    /* With its tag and its length, which have a byte each; and a supplement's, which have three. */
    MAX_SHORT_EVENT_SIZE = 2 + INT8_MAX + 3,
};

WIRE_INLINE bool is_short_event(const uint8_t *at)
{
    return at[0] == BYTES_TAG(BUNDLE_EVENT) && at[1] <= INT8_MAX;
}

/* For a run that has three bytes or more. Gives an absent one if none with a length of one byte
 * comes next. */
WIRE_INLINE struct wire message_take_short_supplement(struct wire *run)
{
    const unsigned tag = BYTES_TAG(BUNDLE_SUPPLEMENT);
    const uint8_t *at = run->at;

    G_STATIC_ASSERT(BYTES_TAG(BUNDLE_SUPPLEMENT) >> 7 > 0 &&
                    BYTES_TAG(BUNDLE_SUPPLEMENT) >> 14 == 0);
    if (G_LIKELY(at[0] != (uint8_t)(tag | 0x80)) || at[1] != tag >> 7 || at[2] > INT8_MAX ||
        wire_size(*run) < 3U + at[2])
        return (struct wire){0};
    run->at += 3 + at[2];
    return (struct wire){at + 3, run->at};
}

/* These two return the end of a varint, or NULL if it has another length than the usual ones. They
 * branch on that length, which rarely changes, so that the CPU can go on without waiting for it. */
WIRE_INLINE const uint8_t *take_usual_time(const uint8_t *at, uint64_t *value)
{
    const uint64_t five_marks = 0x8080808080;
    uint64_t word;

    memcpy(&word, at, sizeof word);
    if ((word & five_marks) != five_marks)
        return NULL;
    for (unsigned size = 6; size <= sizeof word; size++) {
        if (at[size - 1] < 0x80) {
            *value = wire_join_septets(word & UINT64_MAX >> (64 - 8 * size));
            return at + size;
        }
    }
    return NULL;
}

WIRE_INLINE const uint8_t *take_small_number(const uint8_t *at, uint32_t *value)
{
    *value = at[0] & 0x7fU;
    if (at[0] < 0x80)
        return at + 1;
    *value |= (at[1] & 0x7fU) << 7;
    if (at[1] < 0x80)
        return at + 2;
    *value |= (at[2] & 0x7fU) << 14;
    if (at[2] < 0x80)
        return at + 3;
    *value |= (uint32_t)at[3] << 21;
    return at[3] < 0x80 ? at + 4 : NULL;
}

/* Takes an event that is short and has just a time, a pid and a payload, in that order, as nearly
 * all of ours do. It takes nothing else, and then fails. */
WIRE_INLINE bool message_take_usual(struct wire *run, struct message *message)
{
    const uint8_t *at = run->at;
    uint64_t time;
    uint32_t pid;
    uint32_t tag;

    if (wire_size(*run) < MAX_SHORT_EVENT_SIZE || !is_short_event(at) ||
        at[2] != VARINT_TAG(EVENT_TIMESTAMP))
        return false;
    const uint8_t *end = at + 2 + at[1];
    if (!(at = take_usual_time(at + 3, &time)) || *at != VARINT_TAG(EVENT_PID) ||
        !(at = take_small_number(at + 1, &pid)) || !(at = take_small_number(at, &tag)) ||
        (tag & 7) != WIRE_BYTES || end - at != *at + 1)
        return false;
    message->time = time;
    message->pid = (int32_t)pid;
    message->number = tag >> 3;
    message->payload = (struct wire){at + 1, end};
    run->at = end;
    return true;
}

WIRE_INLINE void message_take_supplement(struct wire *run, struct message *message)
{
    struct wire rest = *run;
    struct wire_field field;

    if (G_UNLIKELY(rest.at != rest.end && *rest.at != BYTES_TAG(BUNDLE_EVENT)) &&
        wire_next(&rest, &field) && field.tag == BYTES_TAG(BUNDLE_SUPPLEMENT)) {
        message->supplement = field.bytes;
        *run = rest;
    }
}

/* Finds the next message with that tag, and the supplement that may follow it. A probe's event
 * counts as any other. */
void message_find(struct wire *run, uint64_t tag, struct message *message, uint64_t *unreadable);

#endif
