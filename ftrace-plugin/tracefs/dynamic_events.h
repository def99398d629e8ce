/* The machine-wide lists of kprobes and uprobes. An event is named "group/name". */
#ifndef PROBESD_FTRACE_TRACEFS_DYNAMIC_EVENTS_H
#define PROBESD_FTRACE_TRACEFS_DYNAMIC_EVENTS_H

#include "lib/error.h"

#include <stdint.h>

enum probe_family {
    KERNEL_PROBES,
    USER_PROBES,
};

bool probe_family_exists(int tracefs, enum probe_family family);
/* `definition` is a place and its arguments, in the kernel's syntax. */
bool probe_add(int tracefs, enum probe_family family, const char *event, bool at_return,
               const char *definition, GError **error);
bool probe_remove(int tracefs, enum probe_family family, const char *event);
GPtrArray *probe_list(int tracefs, enum probe_family family);
/* How often the kernel could not fire a kprobe. */
uint64_t kprobe_misses(int tracefs, const char *event);

#endif
