/* The text that programs write to trace_marker. */
#ifndef PROBESD_FTRACE_MARKER_H
#define PROBESD_FTRACE_MARKER_H

#include "decode/values.h"

#include <probesd/options.h>

/* So many bytes of a prefix can be read, whatever its size. */
#define MARKER_PREFIX_ROOM 8

/* Perfetto reads atrace's forms ("B|pid|name" and so on) and calls all other text an error. Returns
 * what to put before `text`: nothing for those forms, and otherwise what makes it an instant. */
struct span marker_prefix(struct span text);

/* Applies print_filter's rules: the first that matches decides, and without one the text is kept.
 */
bool marker_is_allowed(const struct probesd_value *rules, struct span text);

#endif
