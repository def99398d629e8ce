/* Varints without a loop. Each store may touch ten bytes, whatever the value's size. */
#ifndef PROBESD_SCHEMAS_VARINT_H
#define PROBESD_SCHEMAS_VARINT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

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

/* Moves each of the low eight groups of seven bits into a byte of its own. */
ALWAYS_INLINE uint64_t spread_septets(uint64_t value, enum instructions instructions G_GNUC_UNUSED)
{
#ifdef __x86_64__
    if (instructions == WITH_BMI2) {
        __asm__("pdep %2, %1, %0" : "=r"(value) : "r"(value), "r"(UINT64_C(0x7f7f7f7f7f7f7f7f)));
        return value;
    }
#endif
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
    return (uint64_t)__builtin_clzll(value | 1);
}

#define SEVEN_TIMES(x) x, x, x, x, x, x, x
#define CONTINUATIONS(size) (UINT64_C(0x0080808080808080) >> 8 * (8 - (size)))
#define BY_LEADING_ZEROS(f)                                                               \
    {                                                                                     \
        f(8), SEVEN_TIMES(f(8)), SEVEN_TIMES(f(8)), SEVEN_TIMES(f(7)), SEVEN_TIMES(f(6)), \
            SEVEN_TIMES(f(5)), SEVEN_TIMES(f(4)), SEVEN_TIMES(f(3)), SEVEN_TIMES(f(2)),   \
            SEVEN_TIMES(f(1)), f(1)                                                       \
    }
#define ITSELF(size) (size)

ALWAYS_INLINE uint8_t *put_varint(uint8_t *at, uint64_t value, enum instructions instructions)
{
    static const uint64_t continuations[65] = BY_LEADING_ZEROS(CONTINUATIONS);
    static const uint8_t sizes[65] = BY_LEADING_ZEROS(ITSELF);
    const uint64_t zeros = leading_zeros(value, instructions);
    const uint64_t bytes = spread_septets(value, instructions) | continuations[zeros];

    memcpy(at, &bytes, sizeof bytes);
    if (G_LIKELY(zeros >= 8))
        return at + sizes[zeros];
    at[7] |= 0x80;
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
