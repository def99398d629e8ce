#ifndef PROBESD_CLIENT_REASON_H
#define PROBESD_CLIENT_REASON_H

#include <glib.h>

/* Records why a call fails, and returns `code` negated. */
G_GNUC_PRINTF(3, 4)
static inline int give_reason(GString *reason, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_vprintf(reason, format, arguments);
    va_end(arguments);
    return -code;
}

#endif
