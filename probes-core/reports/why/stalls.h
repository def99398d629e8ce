/* Tells a thread's stalls from its ordinary idle waits, and ranks them. */
#ifndef PROBESD_REPORTS_WHY_STALLS_H
#define PROBESD_REPORTS_WHY_STALLS_H

#include "model/worst.h"
#include "reports/why/history.h"

/* One wait, one long burst of work, or like waits with only running between them. */
struct stall {
    uint64_t score;
    struct thread *thread;
    struct interval time;
    enum thread_state state;
    struct call_site site;
    bool is_ordinary; /* it looks like a wait for work, and is here for want of better */
};

/* Adds the thread's stalls within the interval to a `worst` of struct stall. */
void find_stalls(History *history, struct thread *thread, struct interval within,
                 struct worst *stalls);

#endif
