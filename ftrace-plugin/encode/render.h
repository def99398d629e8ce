/* Text for the fields that Perfetto has no type for. */
#ifndef PROBESD_FTRACE_ENCODE_RENDER_H
#define PROBESD_FTRACE_ENCODE_RENDER_H

#include "encode/values.h"
#include "formats/table.h"

/* A symbol with its offset, a constant string, or else the address in hexadecimal. */
void render_address(GString *text, const struct addresses *addresses, enum meaning meaning,
                    uint64_t address);
/* Any but a stack. The arguments of trace_printk come out as bytes. */
void render_array(GString *text, const struct addresses *addresses, struct value_type type,
                  struct byte_range range);

#endif
