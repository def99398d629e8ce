/* Quantities as people type them on a command line. Results are rounded up to whole units. */
#ifndef PROBESD_LIB_UNITS_H
#define PROBESD_LIB_UNITS_H

#include "lib/clock.h"

#include <glib.h>
#include <stdbool.h>

/* "500ms", "1.5s", "2m"; a bare number is seconds. */
bool parse_duration(const char *text, uint64_t unit_ns, gint64 *units, GError **error);
/* "64K", "16M", "1GiB"; a bare number is in the unit of the result. */
bool parse_size(const char *text, uint64_t unit_bytes, gint64 *units, GError **error);
/* "999", "99Hz", "4kHz". */
bool parse_frequency(const char *text, gint64 *hertz, GError **error);

#endif
