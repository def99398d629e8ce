/* The events that Perfetto has a message for: schemas/ftrace-events.txt. */
#ifndef PROBESD_FTRACE_FORMATS_TYPED_EVENTS_H
#define PROBESD_FTRACE_FORMATS_TYPED_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

enum slot_kind {
    SLOT_NUMBER,
    SLOT_TEXT,
    SLOT_BYTES,
    SLOT_LIST,
};

struct slot {
    uint32_t number;
    enum slot_kind kind;
};

struct typed_event {
    uint32_t number;
    const char *slots;
};

bool typed_event_find(const char *group, const char *name, struct typed_event *event);
/* Finds the message's place for a kernel field. */
bool typed_event_slot(const struct typed_event *event, const char *field_name, struct slot *slot);

#endif
