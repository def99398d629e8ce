/* Rows by their keys, and in the order in which they were added. */
#ifndef PROBESD_REPORTS_ROW_SET_H
#define PROBESD_REPORTS_ROW_SET_H

#include "model/distribution.h"
#include "model/threads.h"

enum {
    MAX_TABLE_SUMS = 4,
    ROWS_PER_CHUNK = 64,
};

/* The addresses of its first three members are its key. */
struct table_row {
    struct thread *thread; /* NULL if all share the row; after table_rows, one of the group */
    const char *subject;
    struct thread *other;
    struct distribution values;
    int64_t sums[MAX_TABLE_SUMS];
};

/* A zeroed one is empty. Rows do not move. */
struct row_set {
    size_t count;
    size_t capacity;          /* a power of two, or 0 */
    struct table_row **slots; /* a hash table with linear probing, which is at most half full */
    struct table_row **chunks;
};

void row_set_clear(struct row_set *set);
/* The key must be missing. */
struct table_row *row_set_add(struct row_set *set, struct thread *thread, const char *subject,
                              struct thread *other);

static inline struct table_row *row_set_at(const struct row_set *set, size_t index)
{
    return &set->chunks[index / ROWS_PER_CHUNK][index % ROWS_PER_CHUNK];
}

/* Where the key is, or else where it would go. The set must have slots. */
static inline struct table_row **row_set_slot(const struct row_set *set,
                                              const struct thread *thread, const char *subject,
                                              const struct thread *other)
{
    const uint64_t mixed = (uintptr_t)thread * UINT64_C(0x9e3779b97f4a7c15) +
                           (uintptr_t)subject * UINT64_C(0xc2b2ae3d27d4eb4f) +
                           (uintptr_t)other * UINT64_C(0xff51afd7ed558ccd);

    for (size_t index = (size_t)(mixed >> 32);; index++) {
        struct table_row **slot = &set->slots[index & (set->capacity - 1)];

        if (!*slot ||
            ((*slot)->thread == thread && (*slot)->subject == subject && (*slot)->other == other))
            return slot;
    }
}

/* Adds the row if it is new. */
static inline struct table_row *row_set_find(struct row_set *set, struct thread *thread,
                                             const char *subject, struct thread *other)
{
    struct table_row *row = set->count ? *row_set_slot(set, thread, subject, other) : NULL;

    return G_LIKELY(row) ? row : row_set_add(set, thread, subject, other);
}

#endif
