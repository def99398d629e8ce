#ifndef PROBESD_TOOLS_COMMON_SIGNALS_H
#define PROBESD_TOOLS_COMMON_SIGNALS_H

#include <glib.h>

typedef void signal_fn(void *data, int signal_number);

/* From now on SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGCHLD arrive on the event loop, and a closed
 * pipe or a file size limit is a write error. Call before starting threads. Returns GLib's id, or
 * 0. */
guint watch_signals(signal_fn *callback, void *data, GError **error);

#endif
