#ifndef PROBESD_FTRACE_CONTROL_STATS_PACKET_H
#define PROBESD_FTRACE_CONTROL_STATS_PACKET_H

#include "control/muxer.h"

enum stats_phase {
    STATS_AT_START = 1,
    STATS_AT_END = 2,
};

/* Writes the kernel's statistics of each of the instance's CPUs. */
void write_ftrace_stats(struct probesd_writer *writer, const struct shared_instance *shared,
                        enum stats_phase phase, bool keeps_history);

#endif
