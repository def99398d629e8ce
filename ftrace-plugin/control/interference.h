/* What other programs, or the kernel, have done to an instance during a session. It is reported and
 * never undone: whoever turns tracing off may have a good reason. */
#ifndef PROBESD_FTRACE_CONTROL_INTERFERENCE_H
#define PROBESD_FTRACE_CONTROL_INTERFERENCE_H

#include "tracefs/inotify_watch.h"
#include "tracefs/instance.h"

#include <probesd/plugin.h>

struct interference {
    const struct instance *instance;
    struct inotify_watch *watch;
    GPtrArray *findings; /* each once */
    guint count;         /* with repeats */
    bool spoils_data;    /* the pages can no longer be understood */
};

/* How much of it one session has been reported. */
struct interference_cursor {
    guint findings;
    guint count;
    uint64_t time; /* of the last report */
};

/* Takes in what the watch has seen. */
void interference_poll(struct interference *interference);
/* Like instance_set, and is not taken for somebody else's doing. */
bool interference_set(struct interference *interference, const char *file, const char *value,
                      GError **error);
/* Likewise, to add to a list that was set before. */
void interference_append(struct interference *interference, const char *file, const char *value);
/* For what happens with no write: a traceoff trigger, or a module that goes with its events. */
void interference_expect_tracing(struct interference *interference);
void interference_expect_events(struct interference *interference, const GPtrArray *events);

/* Marks a loss of unknown size and names its cause, if there is anything new. */
void interference_report(const struct interference *interference,
                         struct interference_cursor *cursor, struct probesd_source *source);

#endif
