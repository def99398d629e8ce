#ifndef PROBESD_FTRACE_FAILURE_H
#define PROBESD_FTRACE_FAILURE_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

/* Sets `error` and returns false. The code is an errno; EINVAL blames the configuration. */
G_GNUC_PRINTF(3, 4)
static inline bool failure(GError **error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("ftrace"), code, format, arguments));
    va_end(arguments);
    return false;
}

#endif
