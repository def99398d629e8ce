/* Turns the entries and exits of system calls into finished calls. It knows raw_syscalls/sys_enter
 * and sys_exit, and the events of single calls, such as syscalls/sys_enter_openat. */
#ifndef PROBESD_MODEL_SYSCALLS_H
#define PROBESD_MODEL_SYSCALLS_H

#include "model/threads.h"
#include "reader/record.h"

/* Globs of those events. */
#define SYSCALL_EVENTS "raw_syscalls/sys_enter raw_syscalls/sys_exit syscalls/sys_e*"

/* Set in the number of a call that may be a 32-bit program's, so that no table has a name for it.
 */
#define SYSCALL_MAY_BE_32_BIT (UINT64_C(1) << 32)

enum {
    MAX_SYSCALL_ARGUMENTS = 6
};

struct syscall {
    uint64_t number;
    uint64_t start;
    uint64_t end;
    int64_t result;
    int32_t thread;
    uint32_t argument_count;
    uint64_t arguments[MAX_SYSCALL_ARGUMENTS];
};

struct syscalls;

/* Decodes only so many arguments of each call. */
struct syscalls *syscalls_new(struct threads *threads, size_t argument_count);
void syscalls_free(struct syscalls *syscalls);
/* Raises that number. */
void syscalls_want_arguments(struct syscalls *syscalls, size_t argument_count);

bool is_syscall_entry(const struct trace_event_type *type);
bool is_syscall_exit(const struct trace_event_type *type);

/* The number of an entry's or an exit's call. */
uint64_t syscalls_number(struct syscalls *syscalls, const struct kernel_event *event);
/* May be shown any record, and must be shown those of gaps. Returns the call that the record
 * finishes, which lasts until the next record; or NULL. */
const struct syscall *syscalls_note(struct syscalls *syscalls, const struct trace_record *record);
/* The same for an event. */
const struct syscall *syscalls_add(struct syscalls *syscalls, const struct kernel_event *event);
/* The call that a thread is in, which has no end or result yet; or NULL. */
const struct syscall *syscalls_current(const struct syscalls *syscalls, int32_t thread);
/* How many calls have been left out because a gap fell inside them. */
uint64_t syscalls_dropped(const struct syscalls *syscalls);

/* Returns the errno of a call that failed, and otherwise 0. */
static inline uint32_t syscall_error(const struct syscall *call)
{
    return call->result < 0 && call->result > -4096 ? (uint32_t)-call->result : 0;
}

#endif
