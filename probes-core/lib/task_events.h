/* A topic of the bundled plugins: how the tasks in a trace begin, exec and end. */
#ifndef PROBESD_LIB_TASK_EVENTS_H
#define PROBESD_LIB_TASK_EVENTS_H

#include <stddef.h>
#include <stdint.h>

/* A message is a run of struct task_event, in the order of one CPU. */
#define TOPIC_TASK_EVENTS "probesd.task-events.1"

enum task_event_kind {
    TASK_NEW_PROCESS, /* task_newtask without CLONE_THREAD */
    TASK_NEW_THREAD,
    TASK_EXEC, /* sched_process_exec */
    TASK_EXIT, /* sched_process_exit */
    /* Only where a filter of threads hides sched_process_free, which runs in another thread. It
     * comes for sched_process_exit, and again for the task's last switch if that is recorded. */
    TASK_END,
    TASK_MOVE,      /* cgroup_attach_task */
    TASK_ARGUMENTS, /* from process_stats itself; the path is the text of /proc/PID/cmdline */
};

struct task_event {
    uint64_t time;
    int32_t tid;
    int32_t creator; /* the thread that made a new task; for a move, the id of the hierarchy */
    uint32_t kind;   /* enum task_event_kind */
    uint32_t path_size;
    char path[]; /* of an exec or a cgroup; not terminated */
};

/* From an event to the next. */
static inline size_t task_event_size(size_t path_size)
{
    return sizeof(struct task_event) + (path_size + 7) / 8 * 8;
}

#endif
