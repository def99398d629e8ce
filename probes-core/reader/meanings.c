#include "reader/meanings.h"

#include "reader/default_types.h"
#include "reader/unpack_allocator.h"

enum {
    MAX_EVENT_TYPE_SIZE = 1 << 20
};

struct meanings {
    const struct trace_facts *facts;
    struct default_types *defaults;
    GPtrArray *declared;
    GHashTable *by_name; /* by "group/name", and the first of each name by "/name" */
};

static void free_declared(void *type)
{
    pftrace__event_type__free_unpacked(type, NULL);
}

struct meanings *meanings_new(const struct trace_facts *facts)
{
    struct meanings *meanings = g_new(struct meanings, 1);

    *meanings =
        (struct meanings){facts, default_types_new(), g_ptr_array_new_with_free_func(free_declared),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return meanings;
}

void meanings_free(struct meanings *meanings)
{
    g_hash_table_unref(meanings->by_name);
    g_ptr_array_unref(meanings->declared);
    default_types_free(meanings->defaults);
    g_free(meanings);
}

static char *key_of(const char *group, const char *name)
{
    return g_strconcat(group, "/", name, NULL);
}

const Pftrace__EventType *meanings_find(const struct meanings *meanings, const char *group,
                                        const char *name)
{
    g_autofree char *key = key_of(group, name);

    return g_hash_table_lookup(meanings->by_name, key);
}

void meanings_learn(struct meanings *meanings, struct wire event_type)
{
    g_autofree char *group = wire_to_string(wire_bytes(event_type, EVENT_TYPE_GROUP));
    g_autofree char *name = wire_to_string(wire_bytes(event_type, EVENT_TYPE_NAME));

    if (wire_size(event_type) > MAX_EVENT_TYPE_SIZE || meanings_find(meanings, group, name))
        return;
    Pftrace__EventType *type =
        pftrace__event_type__unpack(UNPACK_ALLOCATOR, wire_size(event_type), event_type.at);
    if (!type)
        return;
    g_ptr_array_add(meanings->declared, type);
    g_hash_table_insert(meanings->by_name, key_of(group, name), type);
    if (!meanings_find(meanings, "", name))
        g_hash_table_insert(meanings->by_name, key_of("", name), type);
}

static const Pftrace__EventType__Field *find_declared(const Pftrace__EventType *type,
                                                      const char *name)
{
    for (size_t i = 0; type && i < MIN(type->n_fields, MAX_TYPE_FIELDS); i++)
        if (g_strcmp0(type->fields[i]->name, name) == 0)
            return type->fields[i];
    return NULL;
}

/* A format that does not print the state leaves its bits to the kernel's version. */
static const Pftrace__EventType__Field *find_states(const struct meanings *meanings)
{
    const Pftrace__EventType__Field *declared =
        find_declared(meanings_find(meanings, "sched", "sched_switch"), "prev_state");

    return declared && declared->n_tables ? declared
                                          : default_types_find(meanings->defaults, meanings->facts,
                                                               "sched_switch", "prev_state");
}

static bool is_integer(uint32_t kind)
{
    return kind == FIELD_KIND_NUMBER || kind == FIELD_KIND_HEXADECIMAL ||
           kind == FIELD_KIND_OCTAL || kind == FIELD_KIND_CHARACTER || kind == FIELD_KIND_SYSCALL ||
           kind == FIELD_KIND_RESULT;
}

void meanings_apply(const struct meanings *meanings, const struct trace_event_type *type,
                    struct trace_field_type *field)
{
    const Pftrace__EventType *declared = meanings_find(meanings, type->group, type->name);
    const Pftrace__EventType__Field *meaning =
        field->role == FIELD_DETAIL && type->role == ROLE_SWITCH ? find_states(meanings)
        : declared
            ? find_declared(declared, field->name)
            : default_types_find(meanings->defaults, meanings->facts, type->name, field->name);
    const struct field_place *place =
        field->in_supplement.number ? &field->in_supplement : &field->in_payload;

    field->is_signed = place->encoding == TRACE_SIGNED;
    if (!meaning)
        return;
    field->has_kind = true;
    field->kind = meaning->kind;
    field->size = meaning->size;
    field->table_count = meaning->n_tables;
    field->tables = meaning->tables;
    if (field->size)
        field->is_signed = meaning->is_signed && is_integer(field->kind);
    if (field->size && field->size < sizeof(uint64_t) && is_integer(field->kind))
        field->unused_bits = (uint8_t)(64 - 8 * field->size);
    if (field->kind == FIELD_KIND_SYMBOL && type->form == TRACE_FORM_TYPED &&
        field->in_payload.encoding == TRACE_UNSIGNED)
        field->in_payload.encoding = TRACE_SYMBOL;
}

static uint64_t bits_named(const Pftrace__EventType__Field *field, const char *letters)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < field->n_tables; i++) {
        for (size_t j = 0; j < field->tables[i]->n_names; j++) {
            const Pftrace__ValueName *entry = field->tables[i]->names[j];

            if (entry->name && strlen(entry->name) == 1 && strchr(letters, *entry->name))
                bits |= entry->value;
        }
    }
    return bits;
}

struct thread_states meanings_thread_states(const struct meanings *meanings)
{
    const Pftrace__EventType__Field *field = find_states(meanings);

    return (struct thread_states){.preempted = bits_named(field, "+"),
                                  .interruptible = bits_named(field, "S"),
                                  .uninterruptible = bits_named(field, "D"),
                                  .idle = bits_named(field, "IN"),
                                  .dead = bits_named(field, "XZx")};
}
