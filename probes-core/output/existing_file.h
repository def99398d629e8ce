/* Decides whether a new trace may take the place of a file. */
#ifndef PROBESD_OUTPUT_EXISTING_FILE_H
#define PROBESD_OUTPUT_EXISTING_FILE_H

#include "lib/error.h"

/* Opens and locks a regular file, if it is empty or a finished trace. With `force`, any that no
 * session is writing will do. Returns the descriptor, or -1. `flags` are added to open's. */
int existing_file_reserve(int directory, const char *name, int flags, bool force, GError **error);

#endif
