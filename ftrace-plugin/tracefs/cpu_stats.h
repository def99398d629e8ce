/* per_cpu/cpuN/stats. */
#ifndef PROBESD_FTRACE_TRACEFS_CPU_STATS_H
#define PROBESD_FTRACE_TRACEFS_CPU_STATS_H

#include <stdbool.h>
#include <stdint.h>

struct cpu_stats {
    uint64_t entries;
    uint64_t overrun;
    uint64_t commit_overrun;
    uint64_t bytes;
    uint64_t dropped;
    uint64_t read;
    double oldest_seconds;
    double now_seconds;
};

/* A failure leaves errno set. */
bool cpu_stats_read(int directory, int cpu, struct cpu_stats *stats);

static inline uint64_t cpu_stats_lost(const struct cpu_stats *stats)
{
    return stats->overrun + stats->commit_overrun + stats->dropped;
}

#endif
