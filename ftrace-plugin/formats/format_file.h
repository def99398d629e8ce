/* Loading an event's format, with all that its print fmt tells. */
#ifndef PROBESD_FTRACE_FORMATS_FORMAT_FILE_H
#define PROBESD_FTRACE_FORMATS_FORMAT_FILE_H

#include "formats/format.h"
#include "formats/kernel_enums.h"

/* `event` is "group/name". `enums` may be NULL. */
Format *format_from_text(const char *event, const char *text, KernelEnums *enums, GError **error);
/* `directory` is tracefs, or a snapshot of it. */
Format *format_from_file(int directory, const char *event, KernelEnums *enums, GError **error);
/* The same, for a single event. */
Format *read_format(int directory, const char *event, GError **error);

#endif
