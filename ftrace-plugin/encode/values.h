/* Getting a field's value out of a record. */
#ifndef PROBESD_FTRACE_ENCODE_VALUES_H
#define PROBESD_FTRACE_ENCODE_VALUES_H

#include "encode/page.h"
#include "formats/event_layout.h"

#include <sys/sysmacros.h>

struct byte_range {
    const uint8_t *bytes;
    size_t size;
};

static inline struct byte_range bytes_of(const struct record *record)
{
    return (struct byte_range){record->bytes, record->length};
}

static inline uint64_t read_integer(const struct integer *integer, const uint8_t *record)
{
    return ((load64(record + integer->offset) & integer->mask) ^ integer->sign) - integer->sign;
}

/* Fails if the field points outside its record. */
static inline bool read_bytes(const struct step *step, struct byte_range record,
                              struct byte_range *range)
{
    size_t offset = step->integer.offset;

    if (step->extent == EXTENT_FIXED) {
        range->size = step->size;
    } else if (step->extent == EXTENT_TRAILING) {
        range->size = record.size - offset;
    } else {
        const uint32_t location = load32(record.bytes + offset);

        range->size = location >> 16;
        offset = (location & UINT16_MAX) +
                 (step->extent == EXTENT_REL_LOC ? offset + sizeof location : 0);
        if (UNLIKELY(offset + range->size > record.size)) {
            range->bytes = record.bytes;
            return range->size == 0;
        }
    }
    range->bytes = record.bytes + offset;
    return true;
}

/* The kernel keeps 20 bits of minor number below the major; stat() interleaves them. */
static inline uint64_t userspace_device(uint64_t device)
{
    return makedev((uint32_t)device >> 20, (uint32_t)device & 0xfffff);
}

#endif
