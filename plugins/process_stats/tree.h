/* Describes threads and processes: their names, parents, namespaces and cgroups.
 * Each is written once. */
#ifndef PROBESD_PROCESS_STATS_TREE_H
#define PROBESD_PROCESS_STATS_TREE_H

#include "lib/error.h"
#include "lib/task_events.h"
#include "process_stats/cgroups.h"

#include <probesd/plugin.h>

enum {
    MAX_COMMAND_LINE = 32 * 1024
};

struct tree;

struct tree *tree_new(struct probesd_source *source, const struct probesd_value *config, int proc,
                      struct cgroups *cgroups);
void tree_free(struct tree *tree);

/* Its functions take the ids of /proc. From this call on it writes those of the kernel's events,
 * which differ in an inner pid namespace. */
bool tree_use_kernel_ids(struct tree *tree, GError **error);
/* These return 0 for a thread that has no such id. */
int32_t tree_kernel_id(const struct tree *tree, int32_t local);
int32_t tree_local_id(const struct tree *tree, int32_t kernel);

/* Makes the traced command a process with no name, so that it takes its own when it starts, however
 * soon it ends. The first scan leaves it out, since it may still bear ours. */
void tree_describe_command(struct tree *tree);
void tree_describe_all(struct tree *tree);
/* And its process. */
void tree_describe_thread(struct tree *tree, int32_t tid);
/* Describes a process without /proc, by a TASK_EXEC, TASK_ARGUMENTS or TASK_MOVE. `cgroup` may be
 * NULL. */
void tree_write_change(const struct tree *tree, const struct task_event *event, int32_t parent,
                       const struct cgroup *cgroup);
/* Writes nothing, and sets nothing if the thread has gone. */
bool tree_find_process(struct tree *tree, int32_t tid, int32_t *pid, int32_t *parent);
/* So that it is described again. */
void tree_forget_thread(struct tree *tree, int32_t tid);
void tree_forget_all(struct tree *tree);

#endif
