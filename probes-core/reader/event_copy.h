/* Copies an event together with the bytes that it refers to. */
#ifndef PROBESD_READER_EVENT_COPY_H
#define PROBESD_READER_EVENT_COPY_H

#include "reader/record.h"

#include <stddef.h>

WIRE_INLINE bool event_has_task(const struct kernel_event *event)
{
    return event->type && event->type->role;
}

/* The most that a copy takes. */
WIRE_INLINE size_t event_copy_room(const struct kernel_event *event)
{
    return sizeof *event + wire_size(event->payload) + wire_size(event->supplement) +
           (event_has_task(event)
                ? wire_size(event->task.name) + wire_size(event->task.previous_name)
                : 0);
}

WIRE_INLINE uint8_t *copy_part(uint8_t *at, struct wire *copy, struct wire part)
{
    if (!part.at)
        return at;
    *copy = (struct wire){at, at + wire_size(part)};
    return mempcpy(at, part.at, wire_size(part));
}

/* Returns the end of the copy. One without a role has its bytes in the place of its `task`. */
WIRE_INLINE uint8_t *event_copy(struct kernel_event *copy, const struct kernel_event *event)
{
    uint8_t *at = mempcpy(copy, event, offsetof(struct kernel_event, task));

    if (event_has_task(event)) {
        copy->task = event->task;
        at = copy_part(at + sizeof copy->task, &copy->task.name, event->task.name);
        at = copy_part(at, &copy->task.previous_name, event->task.previous_name);
    }
    at = copy_part(at, &copy->payload, event->payload);
    return copy_part(at, &copy->supplement, event->supplement);
}

#endif
