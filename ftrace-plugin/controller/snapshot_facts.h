#ifndef PROBESD_FTRACE_SNAPSHOT_FACTS_H
#define PROBESD_FTRACE_SNAPSHOT_FACTS_H

#include <probesd/plugin.h>

/* Writes what a snapshot knows of its machine: the kernel's version, without which Perfetto
 * misreads thread states and system calls, and the names of threads. */
void write_snapshot_facts(struct probesd_writer *writer, int directory);

#endif
