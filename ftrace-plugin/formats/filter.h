/* Conditions on an event's fields, from the user's words to the kernel's. */
#ifndef PROBESD_FTRACE_FORMATS_FILTER_H
#define PROBESD_FTRACE_FORMATS_FILTER_H

#include "formats/format.h"

/* Rewrites each value that is given as a trace's dump shows it: the names of enums, flags, system
 * calls and errors, devices, IPv4 addresses, functions, negative arguments and bare strings. What
 * it does not understand stays, for the kernel to judge. A field that the event lacks fails with
 * ENOENT. `format` is the running kernel's. */
char *filter_translate(const Format *format, const char *condition, GError **error);

#endif
