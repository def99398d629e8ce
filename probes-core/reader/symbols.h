/* The kernel symbols that a sequence has interned, as tables from id to name. */
#ifndef PROBESD_READER_SYMBOLS_H
#define PROBESD_READER_SYMBOLS_H

#include "reader/wire.h"

GHashTable *symbol_table_new(void);
void symbol_table_add(GHashTable *table, struct wire interned_data);

/* All of a sequence's tables, for reading its packets in any order. A table that agrees with the
 * one before it joins that one, so clearing the state again and again takes no memory. */
struct symbol_history;

struct symbol_history *symbol_history_new(void);
void symbol_history_free(struct symbol_history *history);
/* Positions are those of packets, and only grow. The history must end with a clearing. */
void symbol_history_clear(struct symbol_history *history, uint64_t position);
void symbol_history_add(struct symbol_history *history, struct wire interned_data);
/* May return NULL. */
GHashTable *symbol_history_at(const struct symbol_history *history, uint64_t position);

#endif
