#ifndef PROBESD_HOST_HOST_TABLE_H
#define PROBESD_HOST_HOST_TABLE_H

#include <probesd/host.h>

/* The functions that plugins are handed. */
extern struct probesd_host host_table;

#endif
