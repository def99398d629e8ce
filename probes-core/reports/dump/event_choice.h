/* The events that a dump is asked for by name. */
#ifndef PROBESD_REPORTS_DUMP_EVENT_CHOICE_H
#define PROBESD_REPORTS_DUMP_EVENT_CHOICE_H

#include <glib.h>
#include <stdbool.h>

typedef struct event_choice EventChoice;

EventChoice *event_choice_new(void);
void event_choice_free(EventChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventChoice, event_choice_free)

/* Takes a list that a user typed. */
bool event_choice_add(EventChoice *choice, const char *list, GError **error);
/* Then it has every event. */
bool event_choice_is_empty(const EventChoice *choice);
/* Remembers the name, and which patterns have matched. */
bool event_choice_has(EventChoice *choice, const char *group, const char *name);
/* These two take the names as -s, and -k and -u, took them. They are false if it is empty. */
bool event_choice_has_call(EventChoice *choice, const char *name);
bool event_choice_has_probe(EventChoice *choice, const char *function);
/* Remembers nothing. */
bool event_choice_may_have_call(const EventChoice *choice, const char *name);
/* Warns of the patterns that never matched. */
void event_choice_report(const EventChoice *choice);

#endif
