/* The kernel's events and filters name threads by their ids in its first pid namespace. */
#ifndef PROBESD_LIB_PID_NAMESPACE_H
#define PROBESD_LIB_PID_NAMESPACE_H

#include "lib/error.h"

#include <stdint.h>

bool is_in_inner_pid_namespace(void);
/* Whether /proc has the ids of this process's namespace, and not those of an outer one. */
bool proc_has_own_pids(void);

/* Translates between the kernel's ids and this process's. It is for the thread that made it. */
struct pid_map;

/* In an inner namespace this needs tracefs and perf_event_open, and the error names the one that is
 * lacking. Elsewhere it cannot fail, and each id stands for itself. */
struct pid_map *pid_map_new(GError **error);
void pid_map_free(struct pid_map *map);
/* These return 0 for a thread that is gone, or outside the namespace. */
int32_t pid_map_to_kernel(struct pid_map *map, int32_t local);
int32_t pid_map_to_local(struct pid_map *map, int32_t kernel);

#endif
