/* The text that programs write to trace_marker. */
#ifndef PROBESD_FTRACE_ENCODE_MARKER_H
#define PROBESD_FTRACE_ENCODE_MARKER_H

#include "encode/values.h"

#include <probesd/options.h>

/* So many bytes of a prefix can be read, whatever its size. */
#define MARKER_PREFIX_ROOM 8

/* Process 0 leaves the thread where it is. The space is for names that would be empty. */
#define INSTANT_PREFIX(size) ((struct byte_range){(const uint8_t *)"I|0| \0\0", size})
#define PLAIN_MARKER_PREFIX INSTANT_PREFIX(4)

static inline struct byte_range marker_text(struct byte_range field)
{
    return (struct byte_range){field.bytes, strnlen((const char *)field.bytes, field.size)};
}

/* A quick test for most text that takes PLAIN_MARKER_PREFIX. `text` may go on past a terminator. */
static inline bool marker_is_plain(struct byte_range text)
{
    return text.size > 2 && text.bytes[0] > ' ' && text.bytes[0] < '|' && text.bytes[1] >= ' ' &&
           text.bytes[1] != '|' && load16(text.bytes) != load16((const uint8_t *)"tr");
}

/* Perfetto reads atrace's forms ("B|pid|name" and so on) and calls all other text an error. Returns
 * what to put before `text`: nothing for those forms, and otherwise what makes it an instant. */
struct byte_range marker_prefix(struct byte_range text);

/* Applies print_filter's rules: the first that matches decides, and without one the text is kept.
 */
bool marker_is_allowed(const struct probesd_value *rules, struct byte_range text);

#endif
