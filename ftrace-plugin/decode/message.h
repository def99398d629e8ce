/* Writes one record into the open bundle, by its plan. */
#ifndef PROBESD_FTRACE_MESSAGE_H
#define PROBESD_FTRACE_MESSAGE_H

#include "decode/encoder_state.h"
#include "trace_fields.h"

enum outcome {
    WRITTEN,
    NO_ROOM,
    UNDECODABLE,
};

/* These write all of a record's messages, or none. */
enum outcome message_put_portably(struct encoder *encoder, const struct plan *plan,
                                  const struct record *record);
enum outcome message_put_with_bmi2(struct encoder *encoder, const struct plan *plan,
                                   const struct record *record);

bool message_is_filtered_out(const struct table *table, const struct plan *plan,
                             const struct record *record);
void message_change_thread(struct encoder *encoder, uint32_t pid);

ALWAYS_INLINE bool has_room(const struct encoder *encoder, const uint8_t *at, size_t size)
{
    return (size_t)(encoder->limit - at) >= size;
}

ALWAYS_INLINE uint8_t *put_tag(uint8_t *at, struct tag tag)
{
    memcpy(at, &tag.bytes, sizeof tag.bytes);
    return at + tag.size;
}

ALWAYS_INLINE uint8_t *put_time_and_pid(uint8_t *at, const struct encoder *encoder, uint64_t time,
                                        enum instructions instructions)
{
    /* The output thread, on another CPU, was the last to touch this chunk. */
    __builtin_prefetch(at + 512, 1);
    *at = EVENT_TIMESTAMP << 3;
    at = put_varint(at + 1, time, instructions);
    memcpy(at, &encoder->pid_field, sizeof encoder->pid_field);
    return at + encoder->pid_size;
}

ALWAYS_INLINE uint8_t *put_numbers(uint8_t *at, const struct plan *plan, const uint8_t *record,
                                   enum instructions instructions)
{
    const struct number *const end = plan->numbers + plan->number_count;

    for (const struct number *number = plan->numbers; number < end; number++)
        at = put_likely_small(put_tag(at, number->tag), read_integer(&number->integer, record),
                              instructions);
    return at;
}

/* For a simple plan, with room, and a record of the same thread as the last. */
ALWAYS_INLINE uint8_t *message_put_simple(uint8_t *at, const struct encoder *encoder,
                                          const struct plan *plan, const struct record *record,
                                          enum instructions instructions)
{
    uint8_t *const event = at + 2;
    uint8_t *const payload =
        put_tag(put_time_and_pid(event, encoder, record->time, instructions), plan->tag) + 1;
    uint8_t *const end = put_numbers(payload, plan, record->bytes, instructions);

    at[0] = BUNDLE_EVENT << 3 | PROBESD_WIRE_BYTES;
    event[-1] = (uint8_t)(end - event);
    payload[-1] = (uint8_t)(end - payload);
    return end;
}

#endif
