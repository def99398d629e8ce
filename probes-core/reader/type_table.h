/* The event types of a trace, by the numbers of their payloads: Perfetto's typed messages, and
 * those that the trace describes. */
#ifndef PROBESD_READER_TYPE_TABLE_H
#define PROBESD_READER_TYPE_TABLE_H

#include "reader/meanings.h"

enum {
    TYPE_NUMBERS = 2 * EVENT_FIRST_DESCRIBED
};

struct type_table {
    struct trace_event_type **by_number;
    struct trace_event_type *switches; /* the types of compact rows */
    struct trace_event_type *wakings;
    uint32_t switch_number;
    struct meanings *meanings;
    type_filter_fn *wants; /* may be NULL */
    void *wants_data;
    /* May be NULL. Comes before a type is met or gets another field, once events are being read. */
    void (*before_change)(void *data);
    void *before_change_data;

    GHashTable *by_name; /* those of the key-value form */
    GPtrArray *all;
    GStringChunk *names;
    size_t field_count;
};

struct type_table *type_table_new(const struct trace_facts *facts);
void type_table_free(struct type_table *table);
/* From a run of a bundle's fields. As in Perfetto, the first descriptor of a number holds for the
 * whole trace. */
void type_table_learn(struct type_table *table, struct wire descriptors);

/* Settles the meaning of its fields, and whether it is wanted. */
void type_table_meet(struct type_table *table, struct trace_event_type *type);
/* The type of an event, which it meets if need be. Returns NULL if it is not known. */
const struct trace_event_type *type_table_find(struct type_table *table, uint64_t number,
                                               struct wire payload);

/* Returns NULL unless the number alone tells the type, and that has been met. */
static inline const struct trace_event_type *type_table_find_met(const struct type_table *table,
                                                                 uint64_t number)
{
    const struct trace_event_type *type = number < TYPE_NUMBERS ? table->by_number[number] : NULL;

    return type && type->is_met ? type : NULL;
}

#endif
