/* The meaning of fields that a trace does not explain: schemas/default-types.inc and
 * schemas/syscall-arguments.inc. */
#ifndef PROBESD_READER_DEFAULT_TYPES_H
#define PROBESD_READER_DEFAULT_TYPES_H

#include "reader/trace_facts.h"

struct default_types;

struct default_types *default_types_new(void);
void default_types_free(struct default_types *defaults);

/* Returns NULL for a plain number. The facts tell of the kernel and the machine. */
const Pftrace__EventType__Field *default_types_find(const struct default_types *defaults,
                                                    const struct trace_facts *facts,
                                                    const char *event, const char *field);

#endif
