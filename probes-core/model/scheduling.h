/* Who ran and who waited, by the rules of Perfetto's sched and thread_state tables, so that the two
 * give the same numbers. Where those rules have to guess, the result is marked as doubtful. */
#ifndef PROBESD_MODEL_SCHEDULING_H
#define PROBESD_MODEL_SCHEDULING_H

#include "model/activity.h"
#include "model/latencies.h"
#include "model/value_names.h"
#include "reader/survey.h"

struct thread_times {
    struct thread_identity identity;
    uint64_t running;
    uint64_t unfinished; /* from its last switch to the end of the trace; not part of `running` */
    uint64_t runs;
    uint64_t waiting;
    uint64_t waits;
    uint64_t longest_wait;
    bool is_doubtful;
};

struct cpu_times {
    uint64_t busy; /* including the unfinished run */
    struct activity activity;
    bool has_switched;
    struct thread *running;
    uint64_t running_since; /* NO_TIME if this run does not count */
    bool has_gap;
    bool is_doubtful;
};

struct scheduling {
    uint64_t start; /* of the trace; for the caller to set */
    uint64_t counted_from;
    uint64_t recorded_from;
    uint64_t switches;
    uint64_t unexplained_switches; /* from a thread that was not seen to start running */
    struct cpu_times *cpus[MAX_CPUS];
    GArray *times; /* struct thread_times; whole only after scheduling_finish */
    struct latencies from_waking;
    struct latencies from_wakeup; /* for traces without sched_waking */
    bool has_wakings;
    uint64_t last_gap;
    struct dialect dialect;
    struct threads *threads;
};

struct scheduling *scheduling_new(const struct survey *survey, size_t most_wakeups);
void scheduling_free(struct scheduling *scheduling);
/* For events that have a role. */
void scheduling_add(struct scheduling *scheduling, const struct raw_event *event, uint64_t time);
void scheduling_add_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time);
void scheduling_finish(struct scheduling *scheduling, uint64_t end);

static inline const struct latencies *scheduling_latencies(const struct scheduling *scheduling)
{
    return scheduling->has_wakings ? &scheduling->from_waking : &scheduling->from_wakeup;
}

#endif
