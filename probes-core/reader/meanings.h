/* What the fields of events mean: as the trace's EventTypes say, or else by default. */
#ifndef PROBESD_READER_MEANINGS_H
#define PROBESD_READER_MEANINGS_H

#include "reader/trace_facts.h"

struct meanings;

/* The facts give the kernel's release, whenever that is known. */
struct meanings *meanings_new(const struct trace_facts *facts);
void meanings_free(struct meanings *meanings);

/* Takes an EventType. The first of each event holds. */
void meanings_learn(struct meanings *meanings, struct wire event_type);
/* An empty group matches any. May return NULL. */
const Pftrace__EventType *meanings_find(const struct meanings *meanings, const char *group,
                                        const char *name);
void meanings_apply(const struct meanings *meanings, const struct trace_event_type *type,
                    struct trace_field_type *field);
struct thread_states meanings_thread_states(const struct meanings *meanings);

#endif
