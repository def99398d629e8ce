/* Gives names and values to the fields of one event. */
#ifndef PROBESD_READER_PAYLOAD_H
#define PROBESD_READER_PAYLOAD_H

#include "reader/raw_event.h"

enum {
    MAX_DECODED_FIELDS = 1024
};

struct field_list {
    size_t count;
    struct trace_field fields[MAX_DECODED_FIELDS];
};

/* The fields come in the order of their layout. Fails on a payload that is broken. */
bool payload_decode(struct layouts *layouts, const struct raw_event *event,
                    struct field_list *list);
/* Sets `task` from the payload of an event that has a role. */
bool payload_read_task(struct raw_event *event);

#endif
