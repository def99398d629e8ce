/* Inside the library, errors are GErrors as elsewhere. Its callers get negative errnos. */
#ifndef PROBESD_CLIENT_RESULT_H
#define PROBESD_CLIENT_RESULT_H

#include "lib/error.h"

/* Returns 0 if `error` is NULL. Otherwise it replaces `*last`, and its code is returned negated. */
static inline int result_of(GError **last, GError *error)
{
    if (!error)
        return 0;
    g_clear_error(last);
    *last = error;
    return -error->code;
}

#endif
