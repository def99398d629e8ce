/* What a sequence's packets rely on between two clearings of its state: the meaning of ids, and
 * defaults. Packets are read later than they are indexed, so each keeps a reference to its own. */
#ifndef PROBESD_READER_INTERNED_H
#define PROBESD_READER_INTERNED_H

#include "reader/stack_pool.h"

struct interned {
    GHashTable *ids; /* NULL while there are none */
    uint32_t clock;  /* 0 for the boot clock */
    uint64_t cpu_time;
    const char *timebase;
    const char *stack_source;
};

struct interned *interned_new(void);
struct interned *interned_ref(struct interned *interned);
void interned_unref(struct interned *interned);

void interned_add(struct interned *interned, struct stack_pool *pool, struct wire interned_data);
/* Returns a new one with the same ids. */
struct interned *interned_with_defaults(struct interned *interned, struct stack_pool *pool,
                                        struct wire defaults);
/* For one that gets no more ids. If they agree with `earlier`, they move into that table, so that
 * clearing the state again and again takes no memory. `earlier` becomes the table that it has. */
void interned_share(struct interned *interned, GHashTable **earlier);

/* These return NULL for an unknown id. */
const char *interned_symbol(const struct interned *interned, uint64_t id);
const struct trace_stack *interned_stack(const struct interned *interned, uint64_t id);

#endif
