/* The process of each thread. Events name only the thread, and Perfetto's tracks need both. */
#ifndef PROBESD_FTRACE_SPANS_PROCESSES_H
#define PROBESD_FTRACE_SPANS_PROCESSES_H

#include "spans/event_queue.h"

struct thread_groups;

/* `command` is the pid of the traced command, or 0. */
struct thread_groups *thread_groups_new(int32_t command);
void thread_groups_free(struct thread_groups *processes);

/* Follows task/task_newtask, since a thread may be gone from /proc before its events are read. */
void thread_groups_follow(struct thread_groups *processes, struct event_queue *queue,
                          const struct format *new_task);
/* Returns 0 if it cannot be known. */
int32_t thread_groups_find(struct thread_groups *processes, int32_t thread);

#endif
