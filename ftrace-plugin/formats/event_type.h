/* The EventType of a format: what a trace tells its readers of an event's fields. */
#ifndef PROBESD_FTRACE_FORMATS_EVENT_TYPE_H
#define PROBESD_FTRACE_FORMATS_EVENT_TYPE_H

#include "formats/meaning.h"

/* How the field is to be shown. */
Pftrace__FieldKind field_kind(const struct format *format, const struct field *field,
                              uint32_t long_size);

/* Appends it as a field of a Bundle. `fields` are those that the trace has. */
void event_type_append(GByteArray *bytes, const struct format *format, const GPtrArray *fields,
                       uint32_t long_size, bool is_restricted);

/* Appends any message as the field `number` of another. */
void message_append(GByteArray *bytes, uint32_t number, const ProtobufCMessage *message);

#endif
