#ifndef PROBESD_LIB_TRACEFS_H
#define PROBESD_LIB_TRACEFS_H

#include "lib/error.h"

enum tracefs_access {
    TRACEFS_TO_READ,
    TRACEFS_TO_RECORD,
};

/* Opens tracefs at `path`, or wherever it is mounted if that is empty, or else in a mount of its
 * own. Returns -1 with a cause and a remedy if it cannot be used. */
int tracefs_open(const char *path, enum tracefs_access access, GError **error);

#endif
