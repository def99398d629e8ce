#ifndef PROBESD_FTRACE_PROBES_ELF_SYMBOL_H
#define PROBESD_FTRACE_PROBES_ELF_SYMBOL_H

#include "lib/error.h"

/* Finds where in an ELF file a function's code starts, which is how uprobes name it. */
bool elf_function_offset(int fd, const char *name, guint64 *offset, GError **error);

#endif
