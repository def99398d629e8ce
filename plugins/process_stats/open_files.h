/* Polls the descriptors of the processes in a trace. That names files of any filesystem, deleted
 * ones, pipes and sockets too, as long as they stay open for a while. */
#ifndef PROBESD_PROCESS_STATS_OPEN_FILES_H
#define PROBESD_PROCESS_STATS_OPEN_FILES_H

#include "process_stats/tree.h"

struct open_files;

struct open_files *open_files_new(struct probesd_source *source, int proc, struct tree *tree);
void open_files_free(struct open_files *files);

/* Writes the descriptors of a thread's process if that is new, and polls them from then on. */
void open_files_add_thread(struct open_files *files, int32_t tid);
/* Writes those of the processes that have run since their last turn. Unless `is_last`, it does a
 * bounded amount of work, and the next poll goes on from there. */
void open_files_poll(struct open_files *files, bool is_last);

#endif
