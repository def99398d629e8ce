#include "reader/symbols.h"

enum {
    KERNEL_SYMBOL = BYTES_TAG(26),
    SYMBOL_ID = VARINT_TAG(1),
    INTERNED_STRING_TEXT = BYTES_TAG(2),
};

struct period {
    uint64_t start;
    GHashTable *table;
};

struct symbol_history {
    GArray *periods;
    struct period open; /* its table is NULL until it has a symbol */
};

GHashTable *symbol_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
}

void symbol_table_add(GHashTable *table, struct wire interned_data)
{
    struct wire_field field;

    while (wire_next(&interned_data, &field)) {
        if (field.tag != KERNEL_SYMBOL)
            continue;
        const uint64_t id = wire_find(field.bytes, SYMBOL_ID).number;
        const struct wire name = wire_find(field.bytes, INTERNED_STRING_TEXT).bytes;
        g_hash_table_insert(table, g_memdup2(&id, sizeof id),
                            g_strndup((const char *)name.at, wire_size(name)));
    }
}

static void clear_period(void *period)
{
    g_clear_pointer(&((struct period *)period)->table, g_hash_table_unref);
}

struct symbol_history *symbol_history_new(void)
{
    struct symbol_history *history = g_new0(struct symbol_history, 1);

    history->periods = g_array_new(false, false, sizeof(struct period));
    g_array_set_clear_func(history->periods, clear_period);
    return history;
}

void symbol_history_free(struct symbol_history *history)
{
    clear_period(&history->open);
    g_array_unref(history->periods);
    g_free(history);
}

static gboolean contradicts(void *id, void *name, void *table)
{
    const char *known = g_hash_table_lookup(table, id);

    return known && g_strcmp0(known, name) != 0;
}

static gboolean move_to(void *id, void *name, void *table)
{
    g_hash_table_insert(table, id, name);
    return true;
}

void symbol_history_clear(struct symbol_history *history, uint64_t position)
{
    GArray *periods = history->periods;
    GHashTable *last =
        periods->len ? g_array_index(periods, struct period, periods->len - 1).table : NULL;
    GHashTable *table = history->open.table;

    if (table && last && !g_hash_table_find(table, contradicts, last)) {
        g_hash_table_foreach_steal(table, move_to, last);
        g_hash_table_unref(table);
    } else if (table) {
        g_array_append_val(periods, history->open);
    }
    history->open = (struct period){.start = position};
}

void symbol_history_add(struct symbol_history *history, struct wire interned_data)
{
    if (!wire_find(interned_data, KERNEL_SYMBOL).bytes.at)
        return;
    if (!history->open.table)
        history->open.table = symbol_table_new();
    symbol_table_add(history->open.table, interned_data);
}

GHashTable *symbol_history_at(const struct symbol_history *history, uint64_t position)
{
    guint low = 0;

    for (guint high = history->periods->len; low < high;) {
        const guint middle = (low + high) / 2;

        if (g_array_index(history->periods, struct period, middle).start <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(history->periods, struct period, low - 1).table : NULL;
}
