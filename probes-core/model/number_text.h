/* Numbers as text, fast enough for each field of each event. These write into room that was
 * reserved, and return the end of what they wrote. */
#ifndef PROBESD_MODEL_NUMBER_TEXT_H
#define PROBESD_MODEL_NUMBER_TEXT_H

#include <stdint.h>
#include <string.h>

#define PUT_LITERAL(at, literal) ((char *)mempcpy(at, "" literal, sizeof(literal) - 1))

char *put_long_unsigned(char *at, uint64_t value);

static inline char *put_unsigned(char *at, uint64_t value)
{
    if (value >= 10)
        return put_long_unsigned(at, value);
    *at = (char)('0' + value);
    return at + 1;
}

static inline char *put_signed(char *at, int64_t value)
{
    *at = '-';
    return put_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* With nine digits. */
char *put_nanoseconds(char *at, uint32_t value);
char *put_seconds(char *at, uint64_t nanoseconds);
/* "812 ns", "1.250 ms", "3.000 s". */
char *put_duration(char *at, uint64_t nanoseconds);
char *put_hex(char *at, uint64_t value);
/* The bits of a double, with the digits that give it back. */
char *put_real(char *at, uint64_t bits);

#endif
