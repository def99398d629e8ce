/* Lines for people. Control characters and invalid UTF-8 are escaped, whoever supplied them. */
#ifndef PROBESD_LIB_LOG_H
#define PROBESD_LIB_LOG_H

#include <glib.h>

/* To standard error, after the program's name. */
void log_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* To standard output. */
void log_result(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* While another program has the whole screen, messages are kept until the release. */
void log_hold(void);
void log_release(void);

/* Sends standard output to standard error until it is restored with the result, for it may be about
 * to carry a trace. */
int stdout_divert(void);
void stdout_restore(int saved);

#endif
