/* The kernel events that Perfetto has a typed message for: schemas/ftrace-events.txt. */
#ifndef PROBESD_LIB_TYPED_EVENTS_H
#define PROBESD_LIB_TYPED_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum typed_kind {
    TYPED_NUMBER,
    TYPED_SIGNED,
    TYPED_TEXT,
    TYPED_BYTES,
    TYPED_LIST, /* of unsigned numbers */
};

struct typed_field {
    const char *name; /* the kernel's */
    uint32_t number;
    enum typed_kind kind;
    bool is_required;
};

struct typed_event {
    const char *group;
    const char *name;
    uint32_t number; /* of its field in an Event */
    uint32_t field_count;
    const struct typed_field *fields;
};

extern const struct typed_event typed_events[];
extern const size_t typed_event_count;

/* These return NULL if there is none. */
const struct typed_event *typed_event_named(const char *group, const char *name);
const struct typed_field *typed_event_field(const struct typed_event *event, const char *name);

#endif
