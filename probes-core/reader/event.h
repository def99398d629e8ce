/* A kernel event as read from a trace, whichever way it was encoded. */
#ifndef PROBESD_READER_EVENT_H
#define PROBESD_READER_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum trace_value_kind {
    TRACE_UNSIGNED,
    TRACE_SIGNED, /* `number` is sign-extended */
    TRACE_REAL,   /* `number` has the bits of a double */
    TRACE_TEXT,
    TRACE_BYTES,
    TRACE_SYMBOL, /* `number` is its id, and `text` its name */
};

/* A list is a run of fields with one name. */
struct trace_field {
    const char *name;
    enum trace_value_kind kind;
    bool is_inferred; /* taken from the CPU's previous switch */
    bool is_in_list;
    uint16_t slot; /* the same for this field in every event of its kind */
    uint64_t number;
    const char *text; /* not terminated; NULL in a number */
    size_t size;
};

enum trace_event_form {
    TRACE_FORM_TYPED,
    TRACE_FORM_DESCRIBED,
    TRACE_FORM_KEY_VALUE,
    TRACE_FORM_KPROBE, /* called kprobe_event, with the fields name and type */
    TRACE_FORM_COMPACT,
};

enum {
    TRACE_UNKNOWN_PID = -1
};

struct trace_event {
    uint64_t time; /* by the clock that ftrace used */
    uint32_t cpu;
    int32_t pid; /* unknown in a compact event that no switch precedes */
    enum trace_event_form form;
    const char *group; /* empty in the forms that do not record it */
    const char *name;
    const struct trace_field *fields;
    size_t field_count;
};

/* Returns the first field of that name, or NULL. */
const struct trace_field *trace_event_field(const struct trace_event *event, const char *name);

#endif
