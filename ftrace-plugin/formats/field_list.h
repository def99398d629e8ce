/* An event's fields, listed for a person who is about to write a filter. */
#ifndef PROBESD_FTRACE_FORMATS_FIELD_LIST_H
#define PROBESD_FTRACE_FORMATS_FIELD_LIST_H

#include "formats/format.h"

/* Returns indented lines: each field's name, its type and the names of its values. `format` is the
 * running kernel's. */
char **field_list_lines(const Format *format);

#endif
