/* A function that can fail returns false or NULL, and sets a GError whose code is an errno. EINVAL
 * blames what the user asked for. */
#ifndef PROBESD_LIB_ERROR_H
#define PROBESD_LIB_ERROR_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

/* The programs' exit statuses. */
enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_USAGE = 2,
    STATUS_DATA_LOST = 3,
};

/* Sets `error` and returns false. */
G_GNUC_PRINTF(3, 4)
static inline bool fail(GError **error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("probesd"), code, format, arguments));
    va_end(arguments);
    return false;
}

static inline enum status error_status(const GError *error)
{
    return error->code == EINVAL ? STATUS_BAD_USAGE : STATUS_FAILED;
}

#endif
