/* The text of a field's number, as its event type says. Names come from the trace as they are, so
 * they need escaping. */
#ifndef PROBESD_MODEL_VALUE_NAMES_H
#define PROBESD_MODEL_VALUE_NAMES_H

#include "reader/trace_facts.h"

enum {
    VALUE_TEXT_ROOM = 1024
};

/* A number of a field. Some names depend on the event's other fields; `event` may be NULL. */
struct named_value {
    const struct trace_facts *facts;
    const struct kernel_event *event;
    const struct trace_field_type *field;
    uint64_t number;
};

/* Whether value_name may have a name for it. */
static inline bool field_has_names(const struct trace_field_type *field)
{
    return field->table_count || field->kind == FIELD_KIND_SYSCALL ||
           field->kind == FIELD_KIND_RESULT || field->kind == FIELD_KIND_DEVICE ||
           field->kind == FIELD_KIND_IP_ADDRESS || field->kind == FIELD_KIND_CHARACTER ||
           field->kind == FIELD_KIND_WITHHELD;
}

/* "S", "GFP_KERNEL|__GFP_ZERO|0x80", "8,1", "openat" or "ENOENT"; or NULL. Sets `is_exact`, if that
 * is not NULL, to whether the name makes the number needless. */
const char *value_name(char text[static VALUE_TEXT_ROOM], const struct named_value *value,
                       bool *is_exact);
/* Its name, or else the number. */
const char *value_text(char text[static VALUE_TEXT_ROOM], const struct trace_facts *facts,
                       const struct trace_field_type *field, uint64_t number);
/* Only the number, in the field's base and with its sign. */
char *put_field_number(char *at, const struct trace_field_type *field, uint64_t number);

#endif
