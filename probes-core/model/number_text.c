#include "model/number_text.h"

#include "lib/clock.h"

#include <glib.h>

/* The eight digits of a value below 10^8, the first in the lowest byte, worked out side by side. */
static inline uint64_t eight_digits(uint32_t value)
{
    const uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = halves * 10486 >> 20 & 0x0000007f0000007f;
    const uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    const uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;

    return tens | (pairs - 10 * tens) << 8;
}

static inline char *put_digits(char *at, uint64_t digits, unsigned skipped)
{
    const uint64_t text = (digits | 0x3030303030303030) >> 8 * skipped;

    memcpy(at, &text, sizeof text);
    return at + sizeof text - skipped;
}

char *put_long_unsigned(char *at, uint64_t value)
{
    enum {
        EIGHT_ZEROS = 100000000
    };

    if (value < 1000) {
        const uint32_t small = (uint32_t)value;

        return put_digits(at,
                          (uint64_t)(small / 100 | small / 10 % 10 << 8 | small % 10 << 16) << 40,
                          5 + (small < 100));
    }
    if (value >= EIGHT_ZEROS)
        return put_digits(put_unsigned(at, value / EIGHT_ZEROS),
                          eight_digits((uint32_t)(value % EIGHT_ZEROS)), 0);
    const uint64_t digits = eight_digits((uint32_t)value);
    return put_digits(at, digits, (unsigned)__builtin_ctzll(digits) / 8);
}

char *put_nanoseconds(char *at, uint32_t value)
{
    *at = (char)('0' + value / 100000000);
    return put_digits(at + 1, eight_digits(value % 100000000), 0);
}

char *put_seconds(char *at, uint64_t nanoseconds)
{
    at = put_unsigned(at, nanoseconds / NS_PER_SECOND);
    *at = '.';
    return put_nanoseconds(at + 1, (uint32_t)(nanoseconds % NS_PER_SECOND));
}

char *put_duration(char *at, uint64_t nanoseconds)
{
    static const char *const units[] = {" us", " ms", " s"};
    uint64_t thousandths = nanoseconds;
    size_t unit = 0;

    if (nanoseconds < 1000)
        return PUT_LITERAL(put_unsigned(at, nanoseconds), " ns");
    for (; thousandths >= 1000000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        thousandths /= 1000;
    at = put_unsigned(at, thousandths / 1000);
    *at = '.';
    return stpcpy(put_digits(at + 1, eight_digits((uint32_t)(thousandths % 1000)), 5), units[unit]);
}

static inline void put_eight_hex_digits(char *at, uint32_t value)
{
    uint64_t digits = value;

    digits = (digits | digits << 16) & 0x0000ffff0000ffff;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
    digits = GUINT64_SWAP_LE_BE((digits | digits << 4) & 0x0f0f0f0f0f0f0f0f);
    const uint64_t letters = (digits + 0x0606060606060606) >> 4 & 0x0101010101010101;
    digits += 0x3030303030303030 + letters * ('a' - '0' - 10);
    memcpy(at, &digits, sizeof digits);
}

char *put_hex(char *at, uint64_t value)
{
    const unsigned skipped = (unsigned)__builtin_clzll(value | 1) / 4;
    const uint64_t aligned = value << 4 * skipped;

    at = PUT_LITERAL(at, "0x");
    put_eight_hex_digits(at, (uint32_t)(aligned >> 32));
    put_eight_hex_digits(at + 8, (uint32_t)aligned);
    return at + 16 - skipped;
}

char *put_real(char *at, uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    g_ascii_formatd(at, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value);
    if (g_ascii_strtod(at, NULL) != value)
        g_ascii_dtostr(at, G_ASCII_DTOSTR_BUF_SIZE, value);
    return at + strlen(at);
}
