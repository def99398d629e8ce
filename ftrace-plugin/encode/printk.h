#ifndef PROBESD_FTRACE_ENCODE_PRINTK_H
#define PROBESD_FTRACE_ENCODE_PRINTK_H

#include "encode/values.h"
#include "formats/table.h"

/* Formats a call of trace_printk, whose arguments the kernel's vbin_printf packed. Conversions for
 * which the arguments run out are left as they are. */
void render_printk(GString *text, const struct table *table, const char *format,
                   struct byte_range arguments);

#endif
