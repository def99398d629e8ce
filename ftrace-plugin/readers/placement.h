#ifndef PROBESD_FTRACE_READERS_PLACEMENT_H
#define PROBESD_FTRACE_READERS_PLACEMENT_H

/* Names the calling thread, and gives it the CPU and the priority that suit the reader of `cpu`.
 * What the kernel refuses costs only speed, so nothing here fails. */
void place_reader(int cpu);

#endif
