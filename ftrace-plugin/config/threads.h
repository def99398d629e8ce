/* The threads that a configuration chooses, by the kernel's ids. Lists are of int32_t. */
#ifndef PROBESD_FTRACE_CONFIG_THREADS_H
#define PROBESD_FTRACE_CONFIG_THREADS_H

#include "config/instance_spec.h"
#include "lib/pid_namespace.h"

#include <probesd/plugin.h>

struct threads {
    GArray *followed; /* at the start; with none and no cgroup, all are */
    GArray *ignored;
    GPtrArray *cgroups; /* the directories that perf follows, in place of a pid list; or NULL */
    bool follows_children;
    struct pid_map *pids; /* or NULL */
};

/* Call threads_clear whatever this returns. perf cannot feed a borrowed instance. */
bool threads_resolve(struct threads *threads, struct probesd_source *source, bool is_borrowed,
                     GError **error);
void threads_clear(struct threads *threads);

/* As they are by now: those of the chosen processes and cgroups, and those to leave out. */
GArray *threads_list_chosen(const struct threads *threads, const struct probesd_value *config);
GArray *threads_list_ignored(const struct threads *threads, const struct probesd_value *config);

void threads_limit_events(const struct threads *threads, struct instance_spec *spec);
bool threads_limit_functions(const struct threads *threads, struct instance_spec *spec,
                             struct probesd_source *source, GError **error);

/* Appends the present threads of a process. A failure leaves errno set. */
bool add_threads_of(GArray *ids, struct pid_map *pids, int32_t process);
/* As a pid list takes them. */
char *join_ids(const GArray *ids);

#endif
