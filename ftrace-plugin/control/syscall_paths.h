/* The paths that system calls are given. Linux 6.19 adds them to the calls' own events. Before it,
 * a kprobe on each call's function fetches them, as an event called sys_path_NAME. An event probe
 * would be neater, but most kernels cut its string pointers to one byte. */
#ifndef PROBESD_FTRACE_CONTROL_SYSCALL_PATHS_H
#define PROBESD_FTRACE_CONTROL_SYSCALL_PATHS_H

#include "config/instance_spec.h"
#include "config/syscalls.h"

struct syscall_paths;

/* Whether the session asks for them, and may have them. */
bool syscall_paths_are_wanted(const struct probesd_source *source);
/* Has the kernel's own events copy strings only if they are. */
void syscall_paths_set_copying(struct instance_spec *spec, const struct probesd_source *source,
                               int tracefs);

/* Makes the probes that are needed, and appends their events to `events`. Where the kernel cannot
 * give paths, it warns once. */
struct syscall_paths *syscall_paths_new(struct probesd_source *source, int tracefs,
                                        const struct syscalls *syscalls, GPtrArray *events);
/* They must be disabled everywhere. */
void syscall_paths_free(struct syscall_paths *paths);

#endif
