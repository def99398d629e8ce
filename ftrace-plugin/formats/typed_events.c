#include "formats/typed_events.h"

#include <glib.h>

/* Sorted by strcmp, a line each. */
static const char *const lines[] = {
#include "ftrace-events.inc"
};

static int compare_to_line(const void *key, const void *line)
{
    return strncmp(key, *(const char *const *)line, strlen(key));
}

bool typed_event_find(const char *group, const char *name, struct typed_event *event)
{
    g_autofree char *key = g_strdup_printf("%s/%s ", group, name);
    const char *const *line =
        bsearch(key, lines, G_N_ELEMENTS(lines), sizeof *lines, compare_to_line);
    char *slots;

    if (!line)
        return false;
    event->number = (uint32_t)strtoul(*line + strlen(key), &slots, 10);
    event->slots = slots;
    return true;
}

bool typed_event_slot(const struct typed_event *event, const char *field_name, struct slot *slot)
{
    g_autofree char *key = g_strdup_printf(" %s=", field_name);
    const char *entry = strstr(event->slots, key);
    char *kind;

    if (!entry)
        return false;
    slot->number = (uint32_t)strtoul(entry + strlen(key), &kind, 10);
    slot->kind = g_str_has_prefix(kind, ":text")    ? SLOT_TEXT
                 : g_str_has_prefix(kind, ":bytes") ? SLOT_BYTES
                 : g_str_has_prefix(kind, ":list")  ? SLOT_LIST
                                                    : SLOT_NUMBER;
    return true;
}
