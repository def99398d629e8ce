#include "reader/default_types.h"

#include "trace_fields.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdbool.h>

enum {
    MAX_TABLES = 3
};

struct name {
    uint64_t value;
    const char *name;
};

struct table {
    uint64_t mask;
    bool are_flags;
    const struct name *names; /* up to one that is NULL */
};

#define FLAGS(mask, ...)                  \
    {                                     \
        mask, true, (const struct name[]) \
        {                                 \
            __VA_ARGS__,                  \
            {                             \
                0                         \
            }                             \
        }                                 \
    }
#define ENUM(mask, ...)                    \
    {                                      \
        mask, false, (const struct name[]) \
        {                                  \
            __VA_ARGS__,                   \
            {                              \
                0                          \
            }                              \
        }                                  \
    }

static const struct row {
    const char *events;
    const char *fields;
    uint32_t kind;
    bool is_int; /* whatever the kernel declares */
    const char *before;
    const char *machines;
    struct table tables[MAX_TABLES];
} rows[] = {
#include "syscall-arguments.inc"

#include "default-types.inc"
};

/* The rows in the form that a trace gives. */
struct default_types {
    Pftrace__EventType__Field fields[G_N_ELEMENTS(rows)];
    GPtrArray *allocations;
};

static void *allocate(struct default_types *defaults, size_t size)
{
    void *memory = g_malloc0(size);

    g_ptr_array_add(defaults->allocations, memory);
    return memory;
}

static Pftrace__NameTable *convert_table(struct default_types *defaults, const struct table *given)
{
    Pftrace__NameTable *table = allocate(defaults, sizeof *table);

    table->mask = given->mask;
    table->are_flags = given->are_flags;
    while (given->names[table->n_names].name)
        table->n_names++;
    table->names = allocate(defaults, table->n_names * sizeof *table->names);
    for (size_t i = 0; i < table->n_names; i++) {
        table->names[i] = allocate(defaults, sizeof **table->names);
        table->names[i]->value = given->names[i].value;
        table->names[i]->name = (char *)given->names[i].name;
    }
    return table;
}

struct default_types *default_types_new(void)
{
    struct default_types *defaults = g_new0(struct default_types, 1);

    defaults->allocations = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Pftrace__EventType__Field *field = &defaults->fields[i];

        field->kind = (Pftrace__FieldKind)rows[i].kind;
        field->is_signed = rows[i].is_int;
        field->size = rows[i].is_int ? sizeof(int32_t) : 0;
        field->tables = allocate(defaults, MAX_TABLES * sizeof *field->tables);
        for (size_t j = 0; j < MAX_TABLES && rows[i].tables[j].names; j++)
            field->tables[field->n_tables++] = convert_table(defaults, &rows[i].tables[j]);
    }
    return defaults;
}

void default_types_free(struct default_types *defaults)
{
    g_ptr_array_unref(defaults->allocations);
    g_free(defaults);
}

static bool is_any_of(const char *text, const char *list)
{
    g_autofree char *glob = g_strconcat("@(", list, ")", NULL);

    return fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

static bool is_for_kernel(const struct row *row, const struct trace_facts *facts)
{
    const char *release = facts->kernel_release;

    return (!row->before || (release && strverscmp(release, row->before) < 0)) &&
           (!row->machines || (facts->machine && is_any_of(facts->machine, row->machines)));
}

const Pftrace__EventType__Field *default_types_find(const struct default_types *defaults,
                                                    const struct trace_facts *facts,
                                                    const char *event, const char *field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (is_any_of(field, rows[i].fields) && is_any_of(event, rows[i].events) &&
            is_for_kernel(&rows[i], facts))
            return &defaults->fields[i];
    return NULL;
}
