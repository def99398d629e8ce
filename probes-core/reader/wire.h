/* Protobuf's wire format, read in place: for messages that are too many to unpack one by one, or
 * that have no compiled schema. */
#ifndef PROBESD_READER_WIRE_H
#define PROBESD_READER_WIRE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WIRE_INLINE static inline __attribute__((always_inline))

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

#define VARINT_TAG(number) ((number) << 3 | WIRE_VARINT)
#define FIXED64_TAG(number) ((number) << 3 | WIRE_FIXED64)
#define BYTES_TAG(number) ((number) << 3 | WIRE_BYTES)

/* A run of bytes. `at` is NULL in one that is absent. */
struct wire {
    const uint8_t *at;
    const uint8_t *end;
};

struct wire_field {
    uint64_t tag;
    uint64_t number;
    struct wire bytes;
};

WIRE_INLINE size_t wire_size(struct wire wire)
{
    return (size_t)(wire.end - wire.at);
}

WIRE_INLINE struct wire wire_of(const void *bytes, size_t size)
{
    const uint8_t *at = bytes ? bytes : "";

    return (struct wire){at, at + size};
}

static inline struct wire wire_of_bytes(GBytes *bytes)
{
    return wire_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static inline bool wire_is(struct wire wire, const char *text)
{
    return wire_size(wire) == strlen(text) && (!*text || memcmp(wire.at, text, strlen(text)) == 0);
}

/* The caller frees it. */
static inline char *wire_to_string(struct wire text)
{
    return g_strndup(text.at ? (const char *)text.at : "", wire_size(text));
}

/* Closes up the groups of seven bits in eight bytes. */
WIRE_INLINE uint64_t wire_join_septets(uint64_t word)
{
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

WIRE_INLINE bool wire_take_varint(struct wire *wire, uint64_t *value)
{
    uint64_t word;

    if (G_LIKELY(wire->at != wire->end && *wire->at < 0x80)) {
        *value = *wire->at++;
        return true;
    }
    if (wire_size(*wire) >= sizeof word) {
        memcpy(&word, wire->at, sizeof word);
        const uint64_t stops = ~word & 0x8080808080808080;
        if (G_LIKELY(stops)) {
            *value = wire_join_septets(word & (stops ^ (stops - 1)));
            wire->at += __builtin_ctzll(stops) / 8 + 1;
            return true;
        }
    }
    *value = 0;
    for (unsigned shift = 0; shift < 64 && wire->at != wire->end; shift += 7) {
        const uint8_t byte = *wire->at++;

        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Returns false at the end and at damage. Only damage leaves bytes in `wire`. */
WIRE_INLINE bool wire_next(struct wire *wire, struct wire_field *field)
{
    struct wire rest = *wire;

    field->number = 0;
    field->bytes = (struct wire){0};
    if (rest.at == rest.end || !wire_take_varint(&rest, &field->tag))
        return false;
    const uint64_t type = field->tag & 7;
    if (type == WIRE_VARINT) {
        if (!wire_take_varint(&rest, &field->number))
            return false;
    } else if (type == WIRE_BYTES) {
        uint64_t size;

        if (!wire_take_varint(&rest, &size) || size > wire_size(rest))
            return false;
        field->bytes = (struct wire){rest.at, rest.at + size};
        rest.at += size;
    } else {
        const size_t size = type == WIRE_FIXED64 ? 8 : 4;
        uint64_t bits = 0;

        if ((type != WIRE_FIXED64 && type != WIRE_FIXED32) || size > wire_size(rest))
            return false;
        memcpy(&bits, rest.at, size);
        field->number = bits;
        rest.at += size;
    }
    *wire = rest;
    return true;
}

/* The first field with that tag, or one that is all zero. */
static inline struct wire_field wire_find(struct wire wire, uint64_t tag)
{
    struct wire_field field;

    while (wire_next(&wire, &field))
        if (field.tag == tag)
            return field;
    return (struct wire_field){0};
}

/* These two take the number of a field, and give 0 or an absent run if there is none. */
static inline uint64_t wire_number(struct wire wire, uint64_t number)
{
    return wire_find(wire, VARINT_TAG(number)).number;
}

static inline struct wire wire_bytes(struct wire wire, uint64_t number)
{
    return wire_find(wire, BYTES_TAG(number)).bytes;
}

#endif
