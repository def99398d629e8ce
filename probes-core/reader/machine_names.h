/* The names of the system calls and errors of the machine that was recorded. */
#ifndef PROBESD_READER_MACHINE_NAMES_H
#define PROBESD_READER_MACHINE_NAMES_H

#include "event_type.pb-c.h"

#include <glib.h>

enum {
    SYSCALL_NUMBERS = 8192,
    ERROR_NUMBERS = 4096,
};

struct machine_names {
    const char *syscalls[SYSCALL_NUMBERS]; /* NULL where there is none */
    const char *errors[ERROR_NUMBERS];
    GHashTable *signatures; /* by name */
};

/* It must be zeroed. */
void machine_names_init(struct machine_names *names);
void machine_names_clear(struct machine_names *names);

/* What the trace says replaces the defaults, whichever comes first. It takes signatures out of
 * the message. */
void machine_names_learn(struct machine_names *names, GStringChunk *strings,
                         Pftrace__MachineNames *told);
/* For traces that carry no names. `machine` is as uname has it. */
void machine_names_add_defaults(struct machine_names *names, const char *machine);

#endif
