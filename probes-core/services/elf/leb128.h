/* Reading the numbers of DWARF and of Go's tables. */
#ifndef PROBESD_SERVICES_ELF_LEB128_H
#define PROBESD_SERVICES_ELF_LEB128_H

#include <stdbool.h>
#include <stdint.h>

struct byte_cursor {
    const uint8_t *at;
    const uint8_t *end;
};

static inline bool skip_bytes(struct byte_cursor *cursor, uint64_t count)
{
    if (count > (uint64_t)(cursor->end - cursor->at))
        return false;
    cursor->at += count;
    return true;
}

static inline bool take_leb128(struct byte_cursor *cursor, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        *value |= (uint64_t)(*cursor->at & 0x7f) << shift;
        if (*cursor->at++ < 0x80)
            return true;
    }
    return false;
}

#endif
