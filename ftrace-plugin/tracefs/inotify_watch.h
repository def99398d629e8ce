/* Notices other programs that touch an instance in a way that can cost it events. The kernel counts
 * none of those losses, and a setting that is changed and put back leaves no trace, so the files
 * themselves are watched, with inotify. */
#ifndef PROBESD_FTRACE_TRACEFS_INOTIFY_WATCH_H
#define PROBESD_FTRACE_TRACEFS_INOTIFY_WATCH_H

#include <glib.h>

struct inotify_watch;

/* Watches the settings of the instance in `directory`, which must stay open. */
struct inotify_watch *inotify_watch_new(int directory);
/* Once our own reader has opened the CPU's buffer. */
void inotify_watch_add_cpu(struct inotify_watch *watch, int cpu);
void inotify_watch_add_event(struct inotify_watch *watch, const char *event);
/* The errno that kept some file from being watched, or 0. */
int inotify_watch_error(const struct inotify_watch *watch);

/* What was done since the last call, by us too, as in "wrote to tracing_on". */
GPtrArray *inotify_watch_collect(struct inotify_watch *watch);

/* The kernel retires watches in the background, and inotify_watch_free waits for that. So call this
 * before whatever else takes time. */
void inotify_watch_stop(struct inotify_watch *watch);
void inotify_watch_free(struct inotify_watch *watch);

#endif
