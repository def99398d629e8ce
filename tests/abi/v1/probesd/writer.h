/* Writing protobuf in place, in the host's memory. */
#ifndef PROBESD_WRITER_H
#define PROBESD_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct probesd_host;

/* One ordered stream of packets, used by one thread at a time. This struct never grows. */
struct probesd_writer {
    uint8_t *cursor; /* next byte of the open packet; NULL once it has run out of room */
    uint8_t *limit;  /* end of its room */
    const struct probesd_host *host;
    /* Changes in begin_packet when earlier packets may be missing from the trace. Whatever later
     * packets rely on, such as interned strings, must then be written again. Never 0 in a packet.
     */
    uint32_t epoch;
    uint32_t reserved;
};

/* The most room that a packet can ask for. */
#define PROBESD_MAX_PACKET_SIZE ((size_t)255 * 1024)
#define PROBESD_MAX_VARINT_SIZE ((size_t)10)
#define PROBESD_MAX_TAG_SIZE ((size_t)5)
#define PROBESD_NESTED_LENGTH_SIZE ((size_t)4)

enum probesd_wire_type {
    PROBESD_WIRE_VARINT = 0,
    PROBESD_WIRE_FIXED64 = 1,
    PROBESD_WIRE_BYTES = 2
};

/* The probesd_encode functions do not check for room. They return the byte after what they wrote.
 */

static inline uint8_t *probesd_encode_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *probesd_encode_tag(uint8_t *at, uint32_t field, enum probesd_wire_type type)
{
    return probesd_encode_varint(at, (uint64_t)field << 3 | (uint64_t)type);
}

/* A varint padded to four bytes, so that it can be filled in after what it measures. */
static inline uint8_t *probesd_encode_nested_length(uint8_t *at, size_t length)
{
    at[0] = (uint8_t)(length | 0x80);
    at[1] = (uint8_t)(length >> 7 | 0x80);
    at[2] = (uint8_t)(length >> 14 | 0x80);
    at[3] = (uint8_t)(length >> 21);
    return at + PROBESD_NESTED_LENGTH_SIZE;
}

/* The probesd_put functions append a field to the open packet. One that does not fit spoils the
 * packet, which end_packet then counts as lost, so callers need no checks. */

static inline bool probesd_has_room(const struct probesd_writer *writer, size_t size)
{
    return writer->cursor && (size_t)(writer->limit - writer->cursor) >= size;
}

/* Writes a tag if `size` more bytes fit after it. */
static inline bool probesd_put_tag(struct probesd_writer *writer, uint32_t field,
                                   enum probesd_wire_type type, size_t size)
{
    if (!probesd_has_room(writer, PROBESD_MAX_TAG_SIZE + size)) {
        writer->cursor = NULL;
        return false;
    }
    writer->cursor = probesd_encode_tag(writer->cursor, field, type);
    return true;
}

static inline void probesd_put_uint(struct probesd_writer *writer, uint32_t field, uint64_t value)
{
    if (probesd_put_tag(writer, field, PROBESD_WIRE_VARINT, PROBESD_MAX_VARINT_SIZE))
        writer->cursor = probesd_encode_varint(writer->cursor, value);
}

static inline void probesd_put_int(struct probesd_writer *writer, uint32_t field, int64_t value)
{
    probesd_put_uint(writer, field, (uint64_t)value);
}

static inline void probesd_put_double(struct probesd_writer *writer, uint32_t field, double value)
{
    if (probesd_put_tag(writer, field, PROBESD_WIRE_FIXED64, sizeof value)) {
        memcpy(writer->cursor, &value, sizeof value);
        writer->cursor += sizeof value;
    }
}

static inline void probesd_put_bytes(struct probesd_writer *writer, uint32_t field,
                                     const void *bytes, size_t size)
{
    if (probesd_put_tag(writer, field, PROBESD_WIRE_BYTES, PROBESD_MAX_VARINT_SIZE + size)) {
        writer->cursor = probesd_encode_varint(writer->cursor, size);
        memcpy(writer->cursor, bytes, size);
        writer->cursor += size;
    }
}

static inline void probesd_put_string(struct probesd_writer *writer, uint32_t field,
                                      const char *text)
{
    probesd_put_bytes(writer, field, text, strlen(text));
}

/* Opens a nested message. Pass the result to probesd_end_nested, within the same packet. */
static inline uint8_t *probesd_begin_nested(struct probesd_writer *writer, uint32_t field)
{
    if (probesd_put_tag(writer, field, PROBESD_WIRE_BYTES, PROBESD_NESTED_LENGTH_SIZE))
        writer->cursor += PROBESD_NESTED_LENGTH_SIZE;
    return writer->cursor;
}

static inline void probesd_end_nested(struct probesd_writer *writer, uint8_t *nested)
{
    if (writer->cursor && nested)
        probesd_encode_nested_length(nested - PROBESD_NESTED_LENGTH_SIZE,
                                     (size_t)(writer->cursor - nested));
}

#endif
