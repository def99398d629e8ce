/* Pairs each end with the latest beginning that has its key. A gap may hide an end and the next
 * beginning, so nothing is paired across one. */
#ifndef PROBESD_MODEL_PAIRS_H
#define PROBESD_MODEL_PAIRS_H

#include "reader/record.h"

struct pair_key {
    uint64_t first;
    uint64_t second;
};

enum pair_scope {
    PAIRS_ON_ANY_CPU,
    PAIRS_ON_ONE_CPU, /* the first half of a key is the CPU, and only its gaps matter */
};

struct pairs;

/* `size` is that of what the caller keeps for each beginning. */
struct pairs *pairs_new(size_t size, enum pair_scope scope);
void pairs_free(struct pairs *pairs);

/* Must be shown each record of a gap, and ignores all others. */
void pairs_note(struct pairs *pairs, const struct trace_record *record);

/* What these three return lasts until the next beginning or end. This one is not cleared. */
void *pairs_begin(struct pairs *pairs, struct pair_key key);
/* Returns NULL unless the key is open. */
void *pairs_find(const struct pairs *pairs, struct pair_key key);
/* Likewise, and closes it. */
const void *pairs_end(struct pairs *pairs, struct pair_key key);

/* Visits what is open, in no order. */
void pairs_for_each(const struct pairs *pairs,
                    void (*visit)(void *data, struct pair_key key, const void *begun), void *data);
/* How many beginnings it has given up, because of gaps or because too many were open. */
uint64_t pairs_dropped(const struct pairs *pairs);

#endif
