/* The commands that read traces, which need no daemon. `argv` is the command line without the
 * command's name. Each returns the exit status. */
#ifndef PROBESD_TOOLS_PROBESCTL_COMMANDS_H
#define PROBESD_TOOLS_PROBESCTL_COMMANDS_H

#include <glib.h>

int run_diff(char **argv, GError **error);
int run_dump(char **argv, GError **error);
int run_flame(char **argv, GError **error);
int run_report(char **argv, GError **error);
int run_summary(char **argv, GError **error);
int run_top(char **argv, GError **error);
int run_why(char **argv, GError **error);

#endif
