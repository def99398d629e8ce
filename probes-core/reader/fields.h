/* Reads the fields of a kernel event. Texts last as long as the record. */
#ifndef PROBESD_READER_FIELDS_H
#define PROBESD_READER_FIELDS_H

#include "reader/record.h"

/* These four decode only one field, which type_find_field gave for the event's type. It may be
 * NULL. Where the event lacks it they give false, 0, an absent text and 0. */
bool field_read(const struct kernel_event *event, const struct trace_field_type *field,
                struct trace_field *value);
uint64_t field_number(const struct kernel_event *event, const struct trace_field_type *field);
/* For a symbol, its name. */
struct wire field_text(const struct kernel_event *event, const struct trace_field_type *field);
/* For a list, such as the args of sys_enter. Returns how many numbers it has stored. */
size_t field_numbers(const struct kernel_event *event, const struct trace_field_type *field,
                     uint64_t *numbers, size_t room);

enum {
    MAX_DECODED_FIELDS = 1024
};

struct field_list {
    size_t count;
    struct trace_field fields[MAX_DECODED_FIELDS];
};

/* All of them, in the order of the type. Fails on a payload that is broken. */
bool fields_decode(const struct kernel_event *event, struct field_list *list);
/* Sets `task` from the payload of an event that has a role. */
bool fields_read_task(struct kernel_event *event);

#endif
