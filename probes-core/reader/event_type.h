/* A kind of kernel event: its fields, where a trace keeps them, and what they mean. */
#ifndef PROBESD_READER_EVENT_TYPE_H
#define PROBESD_READER_EVENT_TYPE_H

#include "event_type.pb-c.h"
#include "reader/wire.h"
#include "trace_fields.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_TYPE_FIELDS = 255,
    MAX_TYPE_NAME = 255, /* longer names of groups, events and fields are cut */
};

enum trace_value_kind {
    TRACE_UNSIGNED,
    TRACE_SIGNED, /* the number is sign-extended */
    TRACE_REAL,   /* the number has the bits of a double */
    TRACE_TEXT,
    TRACE_BYTES,
    TRACE_SYMBOL, /* the number is an id, and the text its name */
};

enum trace_event_form {
    TRACE_FORM_TYPED,
    TRACE_FORM_DESCRIBED,
    TRACE_FORM_KEY_VALUE,
    TRACE_FORM_KPROBE,  /* called kprobe_event, with the fields name and type */
    TRACE_FORM_COMPACT, /* of an event only: its type is typed */
};

/* The events that say what threads do and are called. */
enum event_role {
    ROLE_NONE,
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_WAKEUP,
    ROLE_NEW_TASK,
    ROLE_RENAME,
    ROLE_FREE,
};

/* Where a field of such an event goes in a struct task_change. */
enum field_role {
    FIELD_OTHER,
    FIELD_PID,
    FIELD_NAME,
    FIELD_PRIORITY,
    FIELD_DETAIL,
    FIELD_PREVIOUS_PID,
    FIELD_PREVIOUS_PRIORITY,
    FIELD_PREVIOUS_NAME,
};

/* Where a message keeps a field. The number is 0 if it does not. */
struct field_place {
    uint32_t number;
    enum trace_value_kind encoding;
    bool is_zigzag;
};

struct trace_field_type {
    const char *name;
    uint16_t slot; /* its position in the type */
    uint32_t kind; /* a FIELD_KIND_ */
    bool has_kind; /* the trace or the table of defaults says so; otherwise it is a number */
    uint32_t size; /* of the kernel's field, or 0 if that is not known */
    bool is_signed;
    bool is_list;
    size_t table_count;
    Pftrace__NameTable *const *tables;

    /* For the reader alone. */
    enum field_role role;
    uint8_t unused_bits; /* of 64, where the message may have widened the number wrongly */
    struct field_place in_payload;
    struct field_place in_supplement;
};

/* Gives a number the width and the sign of the kernel's field. */
static inline uint64_t field_widen(const struct trace_field_type *field, uint64_t number)
{
    number <<= field->unused_bits;
    return field->is_signed ? (uint64_t)((int64_t)number >> field->unused_bits)
                            : number >> field->unused_bits;
}

/* It lasts as long as the reader, and so do its fields. One event name can have several types. */
struct trace_event_type {
    const char *group; /* empty where the trace does not record it */
    const char *name;
    uint32_t index; /* counts the types of a trace from 0 */
    enum trace_event_form form;
    enum event_role role;
    GPtrArray *fields; /* struct trace_field_type, by slot */

    /* For the reader alone. */
    bool is_met; /* an event of it has been read, so its meaning is settled */
    bool is_wanted;
    bool is_skipped; /* it is not wanted, and does not tell which thread runs */
    bool has_supplement;
    const struct trace_field_type *flags_field; /* common_flags, or NULL */
    uint8_t slot_after[64]; /* by the usual numbers in the payload; 0 if there is no such field */
};

typedef bool type_filter_fn(void *data, const struct trace_event_type *type);

static inline struct trace_field_type *type_field_at(const struct trace_event_type *type,
                                                     size_t slot)
{
    return type->fields->pdata[slot];
}

/* Returns NULL if there is none. Ask once for each type, and keep the answer. */
const struct trace_field_type *type_find_field(const struct trace_event_type *type,
                                               const char *name);
/* The same for a name that is not terminated. It looks at the slot `position` first. */
const struct trace_field_type *type_find_key(const struct trace_event_type *type, struct wire key,
                                             size_t position);

#endif
