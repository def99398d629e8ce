/* Sets of CPUs, as arrays of int in rising order. */
#ifndef PROBESD_LIB_CPUS_H
#define PROBESD_LIB_CPUS_H

#include <glib.h>
#include <stdbool.h>

/* The kernel's own limit. */
#define MAX_CPUS 8192

/* Parses "0-3,8". Returns NULL if it is anything else. */
GArray *cpus_parse(const char *list);
/* Parses a hexadecimal mask such as "f,000000ff". Returns NULL if it is anything else. */
GArray *cpus_parse_mask(const char *mask);
/* As tracing_cpumask wants it. */
char *cpus_to_mask(const GArray *cpus);
bool cpus_contain(const GArray *cpus, int cpu);

GArray *cpus_online(void);
/* Those that are online, or can be brought online. */
GArray *cpus_present(void);
/* Those that are set aside by isolcpus or nohz_full. */
GArray *cpus_isolated(void);
/* Those that have a directory in an instance or a snapshot. */
GArray *cpus_with_buffers(int directory);

#endif
