/* Describes threads and processes: their names, parents and namespaces. Each is written once. */
#ifndef PROBESD_PROCESS_STATS_TREE_H
#define PROBESD_PROCESS_STATS_TREE_H

#include <probesd/plugin.h>

struct tree;

struct tree *tree_new(struct probesd_source *source, const struct probesd_value *config, int proc);
void tree_free(struct tree *tree);

/* Makes the traced command a process with no name, so that it takes its own when it starts, however
 * soon it ends. The first scan leaves it out, since it may still bear ours. */
void tree_describe_command(struct tree *tree);
void tree_describe_all(struct tree *tree);
/* And its process. */
void tree_describe_thread(struct tree *tree, int32_t tid);
/* So that it is described again. */
void tree_forget_thread(struct tree *tree, int32_t tid);
void tree_forget_all(struct tree *tree);

#endif
