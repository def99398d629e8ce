/* probesctl dump and summary, which need only a file. Each returns the exit status. */
#ifndef PROBESD_TOOLS_PROBESCTL_READ_TRACE_H
#define PROBESD_TOOLS_PROBESCTL_READ_TRACE_H

#include <glib.h>

/* `argv` is the command line without the verb. */
int run_dump(char **argv, GError **error);
int run_summary(char **argv, GError **error);

#endif
