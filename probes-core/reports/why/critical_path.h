/* The chain of work that decided when a command ended. */
#ifndef PROBESD_REPORTS_WHY_CRITICAL_PATH_H
#define PROBESD_REPORTS_WHY_CRITICAL_PATH_H

#include "reports/why/explanation.h"

enum {
    /* A process with less of a critical path is not named. */
    LEAST_PERCENT_OF_PATH = 3
};

/* A process's time on the path, with that of the brief ones that it started. */
struct step {
    struct thread *process; /* its first thread */
    struct interval span;   /* from its first moment on the path to its last */
    uint64_t time;
    uint64_t by_state[STATE_COUNT];
    uint64_t by_cause[CAUSE_COUNT];
    uint32_t brief_processes;
};

/* Its struct step in the order in which they end, which add up to the interval. NULL unless the
 * path leads through a process that the thread started. */
GArray *find_critical_path(History *history, struct thread *thread, struct interval time);

#endif
