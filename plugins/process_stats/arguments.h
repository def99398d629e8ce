/* Reads the command line of each process as soon as it has called exec, since many are gone before
 * their events are read. A thread waits on the kernel's process connector for that, and publishes
 * what it reads as TASK_ARGUMENTS. */
#ifndef PROBESD_PROCESS_STATS_ARGUMENTS_H
#define PROBESD_PROCESS_STATS_ARGUMENTS_H

#include <probesd/plugin.h>

struct arguments;

/* Returns NULL, after a warning, where the kernel tells of no execs. */
struct arguments *arguments_start(struct probesd_source *source, int proc);
void arguments_stop(struct arguments *arguments);

#endif
