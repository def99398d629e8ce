/* Notices other programs that touch an instance in a way that can cost it events. The kernel counts
 * none of those losses, and a setting that is changed and put back leaves no trace, so the files
 * themselves are watched, with inotify. */
#ifndef PROBESD_FTRACE_TRACEFS_INOTIFY_WATCH_H
#define PROBESD_FTRACE_TRACEFS_INOTIFY_WATCH_H

#include <glib.h>

struct lookout;

/* Watches the settings of the instance in `directory`, which must stay open. */
struct lookout *lookout_new(int directory);
/* Once our own reader has opened the CPU's buffer. */
void lookout_watch_cpu(struct lookout *lookout, int cpu);
void lookout_watch_event(struct lookout *lookout, const char *event);
/* The errno that kept some file from being watched, or 0. */
int lookout_trouble(const struct lookout *lookout);

/* What was done since the last call, by us too, as in "wrote to tracing_on". */
GPtrArray *lookout_collect(struct lookout *lookout);

/* The kernel retires watches in the background, and lookout_free waits for that. So call this
 * before whatever else takes time. */
void lookout_stop(struct lookout *lookout);
void lookout_free(struct lookout *lookout);

#endif
