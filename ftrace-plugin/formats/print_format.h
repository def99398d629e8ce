/* What an event's "print fmt" says of its fields. A field's type does not tell whether an unsigned
 * long is a count, a set of flags or a code address; this does. */
#ifndef PROBESD_FTRACE_FORMATS_PRINT_FORMAT_H
#define PROBESD_FTRACE_FORMATS_PRINT_FORMAT_H

#include "formats/format.h"
#include "formats/kernel_enums.h"

/* Sets shown_as and tables in the fields. An argument that is not understood costs only the names
 * in it. `enums` is NULL unless the format is the running kernel's. */
void print_format_read(struct format *format, KernelEnums *enums);

#endif
