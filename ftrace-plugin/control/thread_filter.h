/* Which threads an instance is following by now. A pid list gains each child and loses each thread
 * that is freed, a cgroup gains whoever joins, and a borrowed instance has its owner's list. */
#ifndef PROBESD_FTRACE_CONTROL_THREAD_FILTER_H
#define PROBESD_FTRACE_CONTROL_THREAD_FILTER_H

#include "config/threads.h"
#include "control/muxer.h"

struct thread_filter;

/* Returns NULL if the instance records every thread. What it is given must outlive it. */
struct thread_filter *thread_filter_new(struct shared_instance *shared,
                                        const struct instance_spec *spec,
                                        const struct threads *threads,
                                        struct probesd_source *source);
void thread_filter_free(struct thread_filter *filter);

/* Adds the threads that the chosen processes and cgroups have gained since they were listed.
 * Returns whether there were any. */
bool thread_filter_catch_up(const struct thread_filter *filter);
/* Returns their ids, as int32_t. With `only_new`, those that have joined a cgroup since the last
 * call; the children in a pid list are known from their events. */
GArray *thread_filter_list(const struct thread_filter *filter, bool only_new);
/* For any thread: whether one that a followed thread has switched to is certainly not followed. */
bool thread_filter_excludes(void *filter, int32_t tid);
/* Begins to watch for a cgroup that is made anew, and for the end of the last chosen process. */
void thread_filter_start(struct thread_filter *filter);

/* Leaves out the threads that the ignored processes have made since they were listed. */
void ignore_new_threads(struct shared_instance *shared, const struct instance_spec *spec,
                        const struct threads *threads, const struct probesd_source *source);

#endif
