#include "formats/step.h"

#include "lib/varint.h"

#include <probesd/kernel_symbols.h>

enum {
    FIELD_ROOM = 32,
    SYMBOL_ROOM = PROBESD_MAX_SYMBOL_SIZE + 2 * FIELD_ROOM,
    USUAL_NUMBER_BITS = 48,
    /* A 32-bit kernel begins at the first gigabyte or later. */
    BITS_BELOW_NARROW_ADDRESSES = 30,
};

struct tag tag_of(uint32_t field, int wire_type)
{
    uint8_t bytes[PROBESD_MAX_VARINT_SIZE] = {0};
    struct tag tag = {
        .size = (uint32_t)(probesd_encode_tag(bytes, field, (enum probesd_wire_type)wire_type) -
                           bytes)};

    memcpy(&tag.bytes, bytes, sizeof tag.bytes);
    return tag;
}

struct integer integer_at(uint32_t offset, uint32_t width, bool is_signed)
{
    const uint64_t top_bit = UINT64_C(1) << (8 * width - 1);

    return (struct integer){
        .mask = top_bit | (top_bit - 1), .sign = is_signed ? top_bit : 0, .offset = offset};
}

struct step step_of(const struct format *format, const struct field *field, uint32_t long_size,
                    enum step_kind kind, uint32_t number)
{
    const struct value_type type = field_value_type(format, field, long_size);
    struct step step = {
        .kind = kind <= STEP_ZIGZAG && type.may_be_address ? STEP_NUMBER_OR_ADDRESS : kind,
        /* kernel_stack is declared with eight frames, and recorded with as many as it has. */
        .extent = field->extent == EXTENT_FIXED && type.meaning == MEANS_STACK ? EXTENT_TRAILING
                                                                               : field->extent,
        .tag = tag_of(number, writes_bytes(kind) ? PROBESD_WIRE_BYTES : PROBESD_WIRE_VARINT),
        .integer = integer_at(field->offset, is_scalar(type.meaning) ? type.width : 4,
                              is_scalar(type.meaning) && type.is_signed),
        .size = field->size,
        .type = type,
    };

    if (kind == STEP_POINTER && points_to_percpu(format, field))
        step.kind = STEP_PERCPU_POINTER;
    if (type.meaning == MEANS_PRINTK_ARGUMENTS)
        step.partner = integer_at(fields_find(format->fields, "fmt")->offset, long_size, false);
    return step;
}

bool step_as_number(const struct step *step, struct number *number)
{
    const struct integer *integer = &step->integer;
    const bool is_zigzag = step->kind == STEP_ZIGZAG;
    const bool may_be_address = step->kind == STEP_NUMBER_OR_ADDRESS;
    const int bits = may_be_address && integer->mask == UINT32_MAX ? BITS_BELOW_NARROW_ADDRESSES
                                                                   : USUAL_NUMBER_BITS;
    const uint64_t usual = integer->mask & ~integer->sign & ((UINT64_C(1) << bits) - 1);

    *number = (struct number){.unusual = integer->mask & ~usual,
                              .septets = spread_septets(usual << is_zigzag, PORTABLE) << 8,
                              .tag = step->tag.bytes | FIRST_BYTE_MARK(1),
                              .integer = *integer,
                              .is_zigzag = is_zigzag,
                              .may_be_address = may_be_address};
    return step->kind <= STEP_NUMBER_OR_ADDRESS && step->tag.size == 1 && !step->bytes;
}

uint32_t step_room(const struct step *step)
{
    const uint32_t room = step->kind == STEP_SYMBOL_ID      ? SYMBOL_ROOM
                          : step->kind == STEP_ADDRESS_TEXT ? FIELD_ROOM + SHORT_TEXT_ROOM
                                                            : FIELD_ROOM;

    return room + (step->bytes ? (uint32_t)g_bytes_get_size(step->bytes) : 0);
}
