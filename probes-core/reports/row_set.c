#include "reports/row_set.h"

void row_set_clear(struct row_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        distribution_clear(&row_set_at(set, i)->values);
    for (size_t i = 0; i < set->count; i += ROWS_PER_CHUNK)
        g_free(row_set_at(set, i));
    g_free((void *)set->chunks);
    g_free((void *)set->slots);
    *set = (struct row_set){0};
}

static struct table_row *place(const struct row_set *set, struct table_row *row)
{
    return *row_set_slot(set, row->thread, row->subject, row->other) = row;
}

static void grow(struct row_set *set)
{
    set->capacity = 2 * MAX(set->capacity, ROWS_PER_CHUNK);
    g_free((void *)set->slots);
    set->slots = g_new0(struct table_row *, set->capacity);
    set->chunks = g_renew(struct table_row *, set->chunks, set->capacity / 2 / ROWS_PER_CHUNK);
    for (size_t i = 0; i < set->count; i++)
        place(set, row_set_at(set, i));
}

struct table_row *row_set_add(struct row_set *set, struct thread *thread, const char *subject,
                              struct thread *other)
{
    if (2 * set->count == set->capacity)
        grow(set);
    if (set->count % ROWS_PER_CHUNK == 0)
        set->chunks[set->count / ROWS_PER_CHUNK] = g_new(struct table_row, ROWS_PER_CHUNK);
    struct table_row *row = row_set_at(set, set->count++);
    *row = (struct table_row){.thread = thread, .subject = subject, .other = other};
    return place(set, row);
}
