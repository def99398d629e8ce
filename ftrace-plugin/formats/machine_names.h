/* The MachineNames of a trace: the recorded machine's system calls and errors. */
#ifndef PROBESD_FTRACE_FORMATS_MACHINE_NAMES_H
#define PROBESD_FTRACE_FORMATS_MACHINE_NAMES_H

#include "formats/format.h"
#include "lib/syscall_table.h"

#include <probesd/writer.h>

struct machine_names;

struct machine_names *machine_names_new(void);
void machine_names_free(struct machine_names *names);
/* Show it every event of the session. */
void machine_names_note(struct machine_names *names, const Format *format);
/* Writes a packet, unless none of the events is a system call's. */
void machine_names_write(const struct machine_names *names, enum architecture architecture,
                         struct probesd_writer *writer);

/* Returns NULL if there is no such error. */
const char *error_name(int number);

enum {
    MAX_NAMED_ERROR = 531,
};

#endif
