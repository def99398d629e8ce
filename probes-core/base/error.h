#ifndef PROBESD_BASE_ERROR_H
#define PROBESD_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* An error's code is the exit status that it leads to. */
enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_USAGE = 2,
    STATUS_DATA_LOST = 3,
};

/* Sets `error` and returns false. */
bool fail(GError **error, enum status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
