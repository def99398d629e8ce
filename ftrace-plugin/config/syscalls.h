/* The system calls of syscall_events. Each has a pair of events of its own, which cost other calls
 * a fifth of what a filter on raw_syscalls does, and which 32-bit calls, with their other numbers,
 * never reach. raw_syscalls serves where those cannot. */
#ifndef PROBESD_FTRACE_CONFIG_SYSCALLS_H
#define PROBESD_FTRACE_CONFIG_SYSCALLS_H

#include "lib/error.h"

#include <probesd/plugin.h>

#define RAW_ENTRY "raw_syscalls/sys_enter"
#define RAW_EXIT "raw_syscalls/sys_exit"
/* A filter or a stack is for the events of some of these calls if it names "syscall/GLOB". */
#define SYSCALL_PATTERN_PREFIX "syscall/"

struct chosen_call {
    const char *name;
    int number;              /* NO_SYSCALL if it is newer than our table */
    const char *kernel_name; /* in the names of its own events and its function; or NULL */
    const char *entry;       /* the events that are recorded */
    const char *exit;
    bool is_asked_by_event; /* ftrace_events has one of them as well */
};

struct syscalls {
    GArray *calls;
    GStringChunk *strings;
    bool is_raw;
};

/* Adds their events to `events`, which has all the others. Call syscalls_clear whatever this
 * returns. */
bool syscalls_select(struct syscalls *syscalls, struct probesd_source *source,
                     const GPtrArray *catalog, GPtrArray *events, bool uses_perf, GError **error);
void syscalls_clear(struct syscalls *syscalls);

static inline const struct chosen_call *syscalls_at(const struct syscalls *syscalls, guint index)
{
    return &g_array_index(syscalls->calls, struct chosen_call, index);
}

/* The events of the calls that a name, a glob or a number stands for. They stay `syscalls`' own. */
GPtrArray *syscalls_match(const struct syscalls *syscalls, const char *pattern, bool with_exits);
/* The filter for raw_syscalls that passes the calls. */
char *syscalls_raw_filter(const struct syscalls *syscalls);

#endif
