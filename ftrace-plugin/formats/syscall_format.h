/* The events of single system calls, seen as those of raw_syscalls, which readers make slices of.
 * Each result has the call's own id and offsets, so it decodes the same records. */
#ifndef PROBESD_FTRACE_FORMATS_SYSCALL_FORMAT_H
#define PROBESD_FTRACE_FORMATS_SYSCALL_FORMAT_H

#include "formats/format.h"

/* sys_enter or sys_exit; NULL if `call` is not laid out as the kernel's are. */
Format *syscall_as_raw(const Format *call, uint32_t long_size);
/* An event of just the strings that the kernel copied from the caller, or NULL if there are none.
 */
Format *syscall_strings(const Format *call);

static inline bool is_syscall_argument(const struct field *field)
{
    return !field->is_array && strcmp(field->name, "__syscall_nr") != 0;
}

#endif
