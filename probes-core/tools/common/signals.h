/* No signal that can be caught ends probesd before it has put the machine back. */
#ifndef PROBESD_TOOLS_COMMON_SIGNALS_H
#define PROBESD_TOOLS_COMMON_SIGNALS_H

#include <glib.h>
#include <stdbool.h>

/* What has arrived so far. */
struct signals {
    unsigned stop_count;             /* of those that would have ended the process */
    int first_stop;                  /* or 0 */
    bool is_from_terminal;           /* the first, which the whole foreground job then got */
    unsigned sigusr1_count;          /* for the caller to count down */
    void (*child_ended)(void *data); /* or NULL */
    void *data;
    guint watch;
    int fd;
};

/* From now on signals are noted on the event loop, and a closed pipe or a file size limit is a
 * write error. Call before starting threads. */
bool signals_watch(struct signals *signals, GError **error);
/* Also where they were never watched. Signals stay blocked. */
void signals_unwatch(struct signals *signals);
/* Runs the event loop once, or until this time of the monotonic clock. */
void wait_for_event(gint64 deadline_us);

#define NO_DEADLINE_US G_MAXINT64

#endif
