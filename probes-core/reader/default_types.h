/* The meaning of fields that a trace does not explain: schemas/default-types.inc. */
#ifndef PROBESD_READER_DEFAULT_TYPES_H
#define PROBESD_READER_DEFAULT_TYPES_H

#include "event_type.pb-c.h"

struct default_types;

struct default_types *default_types_new(void);
void default_types_free(struct default_types *defaults);

/* Sets only the kind and the tables of its result, which is NULL for a plain number. `release` is
 * the kernel's, or NULL. */
const Pftrace__EventType__Field *default_types_find(const struct default_types *defaults,
                                                    const char *release, const char *event,
                                                    const char *field);

#endif
