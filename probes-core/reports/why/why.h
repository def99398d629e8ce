/* probesctl why: chooses a stretch of one thread's time, and explains it. */
#ifndef PROBESD_REPORTS_WHY_WHY_H
#define PROBESD_REPORTS_WHY_WHY_H

#include "reports/why/critical_path.h"
#include "reports/why/stalls.h"

struct why_question {
    bool wants_whole;
    const char *span; /* a name or a glob, or NULL */
};

enum choice {
    CHOICE_WORST_STALL,
    CHOICE_LONGEST_WAIT, /* no stall was found */
    CHOICE_WHOLE,
    CHOICE_TIMES,
    CHOICE_SPAN,
    CHOICE_TRIGGER,
};

typedef struct why {
    History *history;
    struct why_question question;
    struct worst spans;  /* struct stall, each scored by its length */
    struct worst stalls; /* likewise, by find_stalls */

    enum choice choice;
    const char *trigger; /* its name, for CHOICE_TRIGGER */
    struct thread *thread;
    struct interval time;
    const struct stall *runners_up;
    size_t runner_up_count;
    Explanation *explanation;
    GArray *critical_path; /* struct step, or NULL */
} Why;

/* Runs the analysis, which must outlive it. */
Why *why_new(Analysis *analysis, struct why_question question, GError **error);
void why_free(Why *why);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Why, why_free)

#endif
