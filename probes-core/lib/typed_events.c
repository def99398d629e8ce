#include "lib/typed_events.h"

#include <stdlib.h>
#include <string.h>

/* Sorted by group, and then by name. */
const struct typed_event typed_events[] = {
#include "typed-events.inc"
};

const size_t typed_event_count = sizeof typed_events / sizeof *typed_events;

static int compare_events(const void *left, const void *right)
{
    const struct typed_event *key = left;
    const struct typed_event *event = right;
    const int order = strcmp(key->group, event->group);

    return order ? order : strcmp(key->name, event->name);
}

const struct typed_event *typed_event_named(const char *group, const char *name)
{
    const struct typed_event key = {.group = group, .name = name};

    return bsearch(&key, typed_events, typed_event_count, sizeof key, compare_events);
}

const struct typed_field *typed_event_field(const struct typed_event *event, const char *name)
{
    for (uint32_t i = 0; i < event->field_count; i++)
        if (strcmp(event->fields[i].name, name) == 0)
            return &event->fields[i];
    return NULL;
}
