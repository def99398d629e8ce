/* The process of each thread. Events name only the thread, and Perfetto's tracks need both. */
#ifndef PROBESD_FTRACE_SPANS_PROCESSES_H
#define PROBESD_FTRACE_SPANS_PROCESSES_H

#include "spans/event_queue.h"

struct processes;

/* `command` is the pid of the traced command, or 0. */
struct processes *processes_new(int32_t command);
void processes_free(struct processes *processes);

/* Follows task/task_newtask, since a thread may be gone from /proc before its events are read. */
void processes_follow(struct processes *processes, struct event_queue *queue,
                      const struct format *new_task);
/* Returns 0 if it cannot be known. */
int32_t processes_find(struct processes *processes, int32_t thread);

#endif
