/* Varints without a loop. Each store may touch ten bytes, whatever the value's size. */
#ifndef PROBESD_LIB_VARINT_H
#define PROBESD_LIB_VARINT_H

#include "lib/hints.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Passed as a constant, so that the hot loop is compiled once for each. */
enum instructions {
    PORTABLE,
    WITH_BMI2,
};

static inline enum instructions best_instructions(void)
{
#ifdef __x86_64__
    /* Before Zen 3, AMD runs PDEP in microcode. */
    if (__builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam15h") &&
        !__builtin_cpu_is("amdfam17h"))
        return WITH_BMI2;
#endif
    return PORTABLE;
}

/* Only for WITH_BMI2. */
ALWAYS_INLINE uint64_t deposit_bits(uint64_t value, uint64_t places G_GNUC_UNUSED)
{
#ifdef __x86_64__
    __asm__("pdep %2, %1, %0" : "=r"(value) : "r"(value), "rm"(places));
#endif
    return value;
}

/* Moves each of the low eight groups of seven bits into a byte of its own. */
ALWAYS_INLINE uint64_t spread_septets(uint64_t value, enum instructions instructions)
{
    if (instructions == WITH_BMI2)
        return deposit_bits(value, 0x7f7f7f7f7f7f7f7f);
    value = (value & 0x000000000fffffff) | (value & 0x00fffffff0000000) << 4;
    value = (value & 0x00003fff00003fff) | (value & 0x0fffc0000fffc000) << 2;
    return value + (value & 0x3f803f803f803f80);
}

ALWAYS_INLINE uint64_t leading_zeros(uint64_t value, enum instructions instructions G_GNUC_UNUSED)
{
#ifdef __x86_64__
    if (instructions == WITH_BMI2) {
        __asm__("lzcnt %1, %0" : "=r"(value) : "r"(value) : "cc");
        return value;
    }
#endif
    return (uint64_t)__builtin_clzll(value);
}

/* In `septets`, the top bit of a varint's first byte. It keeps a zero from having no bytes. */
#define FIRST_BYTE_MARK(offset) (UINT64_C(0x80) << 8 * (offset))

#define EIGHT_TIMES(x) x, x, x, x, x, x, x, x
#define FLIPS(offset, size)                                                                       \
    EIGHT_TIMES((UINT64_C(0x0080808080808080) >> 8 * (8 - (size)) & UINT64_MAX << 8 * (offset)) ^ \
                FIRST_BYTE_MARK(offset))
#define FLIPS_BY_ZEROS(offset)                                                                    \
    {                                                                                             \
        FLIPS(offset, 8), FLIPS(offset, 7), FLIPS(offset, 6), FLIPS(offset, 5), FLIPS(offset, 4), \
            FLIPS(offset, 3), FLIPS(offset, 2), FLIPS(offset, 1)                                  \
    }

/* Stores a word that has septets from the byte `offset` on, which is 0 or 1, as a varint. Its end
 * is worked out and not looked up, since a load on the way to the next address is far slower. */
ALWAYS_INLINE uint8_t *put_septets(uint8_t *at, uint64_t septets, size_t offset,
                                   enum instructions instructions)
{
    static const uint64_t flips[2][64] = {FLIPS_BY_ZEROS(0), FLIPS_BY_ZEROS(1)};
    const uint64_t zeros = leading_zeros(septets, instructions);
    const uint64_t bytes = septets ^ flips[offset][zeros];

    memcpy(at, &bytes, sizeof bytes);
    return at + sizeof bytes - zeros / 8;
}

ALWAYS_INLINE uint8_t *put_varint(uint8_t *at, uint64_t value, enum instructions instructions)
{
    const uint64_t septets = spread_septets(value, instructions);

    if (LIKELY(value >> 56 == 0))
        return put_septets(at, septets | FIRST_BYTE_MARK(0), 0, instructions);
    const uint64_t bytes = septets | 0x8080808080808080;
    memcpy(at, &bytes, sizeof bytes);
    at[8] = (uint8_t)(value >> 56);
    at[9] = 1;
    return at + 9 + (value >> 63);
}

/* Whether a field is small seldom changes from one event to the next, so this branch pays. */
ALWAYS_INLINE uint8_t *put_likely_small(uint8_t *at, uint64_t value, enum instructions instructions)
{
    if (value >= 0x80)
        return put_varint(at, value, instructions);
    *at = (uint8_t)value;
    return at + 1;
}

/* For the nanoseconds between events that are frequent enough to matter. Small values are padded.
 */
ALWAYS_INLINE uint8_t *put_likely_two_bytes(uint8_t *at, uint64_t value,
                                            enum instructions instructions)
{
    const uint16_t bytes = (uint16_t)((value + (value & 0x3f80)) | 0x80);

    if (value >> 14)
        return put_varint(at, value, instructions);
    memcpy(at, &bytes, sizeof bytes);
    return at + sizeof bytes;
}

#endif
