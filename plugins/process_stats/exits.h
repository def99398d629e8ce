/* The kernel's accounts of the threads that exit, from its taskstats interface. No event has an
 * exit status, and /proc has nothing of a process that has gone. */
#ifndef PROBESD_PROCESS_STATS_EXITS_H
#define PROBESD_PROCESS_STATS_EXITS_H

#include <probesd/plugin.h>

struct exits;

/* Returns NULL where the kernel gives none. */
struct exits *exits_open(struct probesd_source *source);
void exits_close(struct exits *exits);

/* Takes what the kernel has queued, which is of every thread on the machine. */
void exits_receive(struct exits *exits);
/* Writes the account of a thread whose sched_process_exit was at `time`, if there is one. */
void exits_write(const struct exits *exits, int32_t tid, uint64_t time);
/* No exit before `time` will be asked for. */
void exits_forget_before(struct exits *exits, uint64_t time);

#endif
