/* Control files are not read in the form in which they are written. */
#ifndef PROBESD_FTRACE_TRACEFS_CONTROL_FILE_H
#define PROBESD_FTRACE_TRACEFS_CONTROL_FILE_H

#include <stdbool.h>

/* What to write so that `file` reads as `shown` again. Of an event's triggers, this is the
 * stacktrace trigger alone, which is the only kind that probesd sets. */
char *control_file_value(const char *file, const char *shown);
/* Replaces the value. A failure leaves errno set. */
bool control_file_write(int directory, const char *file, const char *value);

#endif
