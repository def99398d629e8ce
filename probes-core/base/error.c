#include "base/error.h"

bool fail(GError **error, enum status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("probesd"), (int)status,
                                                format, arguments));
    va_end(arguments);
    return false;
}
