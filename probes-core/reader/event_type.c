#include "reader/event_type.h"

const struct trace_field_type *type_find_key(const struct trace_event_type *type, struct wire key,
                                             size_t position)
{
    const char *text = key.at ? (const char *)key.at : "";
    const size_t size = strnlen(text, MIN(wire_size(key), MAX_TYPE_NAME));

    for (guint i = 0; i < type->fields->len; i++) {
        const struct trace_field_type *field =
            type_field_at(type, (position + i) % type->fields->len);

        if (strncmp(field->name, text, size) == 0 && !field->name[size])
            return field;
    }
    return NULL;
}

const struct trace_field_type *type_find_field(const struct trace_event_type *type,
                                               const char *name)
{
    return type_find_key(type, wire_of(name, strlen(name)), 0);
}
