/* Each sampler reads some files and appends fields to an open SysStats message. */
#ifndef PROBESD_SYS_STATS_SAMPLERS_H
#define PROBESD_SYS_STATS_SAMPLERS_H

#include <glib.h>
#include <probesd/plugin.h>

enum stat_counter {
    STAT_CPU_TIMES = 1,
    STAT_IRQ_COUNTS = 2,
    STAT_SOFTIRQ_COUNTS = 3,
    STAT_FORK_COUNT = 4,
};

struct sampling {
    struct probesd_writer *writer;
    int proc;
    int sys;
    GString *text;
    /* From a key in the file to its number, for the keys that are wanted. */
    GHashTable *meminfo_keys;
    GHashTable *vmstat_keys;
    uint32_t stat_counters; /* a bit for each enum stat_counter */
};

typedef void sampler_fn(struct sampling *sampling);

sampler_fn sample_meminfo, sample_vmstat, sample_stat, sample_pressure, sample_disks,
    sample_cpufreq, sample_thermal;

#endif
