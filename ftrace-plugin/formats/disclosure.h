/* What a member of the daemon's group may see of an event. It goes by kind, and only the kinds that
 * are known to be safe pass, so that the events of a newer kernel are covered too. */
#ifndef PROBESD_FTRACE_FORMATS_DISCLOSURE_H
#define PROBESD_FTRACE_FORMATS_DISCLOSURE_H

#include "formats/meaning.h"

bool field_is_public(const struct format *format, const struct field *field, uint32_t long_size);

#endif
