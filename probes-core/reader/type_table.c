#include "reader/type_table.h"

#include "lib/typed_events.h"
#include "reader/unpack_allocator.h"

enum {
    MAX_DESCRIPTOR_SIZE = 1 << 16,
    MAX_NAMED_TYPES = 1 << 16,
    /* Of all types together; a kernel's events have some twenty thousand. */
    MAX_FIELDS = 1 << 19,
};

/* Those of descriptor.proto's types that only others write, and that are not plain numbers. */
enum {
    PROTO_DOUBLE = 1,
    PROTO_FLOAT = 2,
    PROTO_INT32 = 5,
    PROTO_BYTES = 12,
    PROTO_SFIXED32 = 15,
    PROTO_SFIXED64 = 16,
    PROTO_SINT32 = 17,
};

static const struct typed_field kprobe_fields[] = {
    {.name = "name", .number = KPROBE_EVENT_NAME, .kind = TYPED_TEXT},
    {.name = "type", .number = KPROBE_EVENT_TYPE, .kind = TYPED_NUMBER},
    {.name = "duration_ns", .number = KPROBE_EVENT_DURATION_NS, .kind = TYPED_NUMBER},
};
static const struct typed_event kprobe_event = {"", "kprobe_event", EVENT_KPROBE_EVENT,
                                                G_N_ELEMENTS(kprobe_fields), kprobe_fields};

static const char *keep(struct type_table *table, const char *name)
{
    char cut[MAX_TYPE_NAME + 1];

    g_strlcpy(cut, name ? name : "", sizeof cut);
    return g_string_chunk_insert_const(table->names, cut);
}

static enum event_role event_role_of(const char *name)
{
    static const char *const names[] = {
        [ROLE_SWITCH] = "sched_switch", [ROLE_WAKING] = "sched_waking",
        [ROLE_WAKEUP] = "sched_wakeup", [ROLE_NEW_TASK] = "task_newtask",
        [ROLE_RENAME] = "task_rename",  [ROLE_FREE] = "sched_process_free"};

    for (size_t role = ROLE_NONE + 1; role < G_N_ELEMENTS(names); role++)
        if (strcmp(names[role], name) == 0)
            return (enum event_role)role;
    return ROLE_NONE;
}

static enum field_role field_role_of(const char *name)
{
    static const struct {
        const char *name;
        enum field_role role;
    } known[] = {{"pid", FIELD_PID},
                 {"next_pid", FIELD_PID},
                 {"comm", FIELD_NAME},
                 {"next_comm", FIELD_NAME},
                 {"newcomm", FIELD_NAME},
                 {"prio", FIELD_PRIORITY},
                 {"next_prio", FIELD_PRIORITY},
                 {"prev_state", FIELD_DETAIL},
                 {"clone_flags", FIELD_DETAIL},
                 {"target_cpu", FIELD_DETAIL},
                 {"prev_pid", FIELD_PREVIOUS_PID},
                 {"prev_prio", FIELD_PREVIOUS_PRIORITY},
                 {"prev_comm", FIELD_PREVIOUS_NAME},
                 {"oldcomm", FIELD_PREVIOUS_NAME}};

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return known[i].role;
    return FIELD_OTHER;
}

/* Returns NULL if there are too many. */
static struct trace_field_type *add_field(struct type_table *table, struct trace_event_type *type,
                                          const char *name, struct field_place in_payload)
{
    if (type->fields->len == MAX_TYPE_FIELDS)
        return NULL;
    struct trace_field_type *field = g_new0(struct trace_field_type, 1);
    field->name = keep(table, name);
    field->slot = (uint16_t)type->fields->len;
    field->role = type->role ? field_role_of(field->name) : FIELD_OTHER;
    field->in_payload = in_payload;
    g_ptr_array_add(type->fields, field);
    table->field_count++;
    if (in_payload.number && in_payload.number < G_N_ELEMENTS(type->slot_after))
        type->slot_after[in_payload.number] = (uint8_t)type->fields->len;
    if (strcmp(field->name, "common_flags") == 0)
        type->flags_field = field;
    return field;
}

static void free_type(void *type)
{
    g_ptr_array_unref(((struct trace_event_type *)type)->fields);
    g_free(type);
}

static struct trace_event_type *add_type(struct type_table *table, const char *group,
                                         const char *name, enum trace_event_form form)
{
    struct trace_event_type *type = g_new(struct trace_event_type, 1);

    *type = (struct trace_event_type){.group = keep(table, group),
                                      .name = keep(table, name),
                                      .index = table->all->len,
                                      .form = form,
                                      .fields = g_ptr_array_new_with_free_func(g_free)};
    /* A copy repeats what another instance of a trace.dat recorded. */
    if (form != TRACE_FORM_KEY_VALUE && !g_str_has_suffix(type->group, ".copy"))
        type->role = event_role_of(type->name);
    g_ptr_array_add(table->all, type);
    return type;
}

static struct trace_event_type *add_typed(struct type_table *table, const struct typed_event *event,
                                          enum trace_event_form form)
{
    static const enum trace_value_kind encodings[] = {[TYPED_NUMBER] = TRACE_UNSIGNED,
                                                      [TYPED_SIGNED] = TRACE_SIGNED,
                                                      [TYPED_TEXT] = TRACE_TEXT,
                                                      [TYPED_BYTES] = TRACE_BYTES,
                                                      [TYPED_LIST] = TRACE_UNSIGNED};
    struct trace_event_type *type = add_type(table, event->group, event->name, form);

    for (const struct typed_field *typed = event->fields;
         typed < event->fields + event->field_count; typed++) {
        const struct field_place place = {typed->number, encodings[typed->kind], false};

        add_field(table, type, typed->name, place)->is_list = typed->kind == TYPED_LIST;
    }
    return table->by_number[event->number] = type;
}

static struct trace_event_type *find_numbered(struct type_table *table, uint64_t number)
{
    if (number >= TYPE_NUMBERS)
        return NULL;
    for (size_t i = 0;
         !table->by_number[number] && number < EVENT_FIRST_DESCRIBED && i < typed_event_count; i++)
        if (typed_events[i].number == number)
            add_typed(table, &typed_events[i], TRACE_FORM_TYPED);
    return table->by_number[number];
}

struct type_table *type_table_new(const struct trace_facts *facts)
{
    struct type_table *table = g_new0(struct type_table, 1);
    const struct typed_event *switches = typed_event_named("sched", "sched_switch");

    table->by_number = g_new0(struct trace_event_type *, TYPE_NUMBERS);
    table->meanings = meanings_new(facts);
    table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    table->all = g_ptr_array_new_with_free_func(free_type);
    table->names = g_string_chunk_new(4096);
    table->switch_number = switches->number;
    table->switches = add_typed(table, switches, TRACE_FORM_TYPED);
    table->wakings = add_typed(table, typed_event_named("sched", "sched_waking"), TRACE_FORM_TYPED);
    add_typed(table, &kprobe_event, TRACE_FORM_KPROBE);
    return table;
}

void type_table_free(struct type_table *table)
{
    g_free((void *)table->by_number);
    meanings_free(table->meanings);
    g_hash_table_unref(table->by_name);
    g_ptr_array_unref(table->all);
    g_string_chunk_free(table->names);
    g_free(table);
}

static struct field_place place_of(const Pftrace__EventDescriptor__Field *described)
{
    const uint32_t number = (uint32_t)described->number;

    switch (described->type) {
    case PROTO_DOUBLE:
    case PROTO_FLOAT:
        return (struct field_place){number, TRACE_REAL, false};
    case FIELD_TYPE_INT64:
    case PROTO_INT32:
    case PROTO_SFIXED32:
    case PROTO_SFIXED64:
        return (struct field_place){number, TRACE_SIGNED, false};
    case FIELD_TYPE_SINT64:
    case PROTO_SINT32:
        return (struct field_place){number, TRACE_SIGNED, true};
    case FIELD_TYPE_STRING:
        return (struct field_place){number, TRACE_TEXT, false};
    case PROTO_BYTES:
        return (struct field_place){number, TRACE_BYTES, false};
    default:
        return (struct field_place){number, TRACE_UNSIGNED, false};
    }
}

static struct trace_event_type *add_described(struct type_table *table,
                                              const Pftrace__EventDescriptor *descriptor)
{
    const Pftrace__EventDescriptor__Layout *layout = descriptor->layout;
    struct trace_event_type *type =
        add_type(table, descriptor->group_name, layout->name, TRACE_FORM_DESCRIBED);

    for (size_t i = 0; i < layout->n_field; i++)
        add_field(table, type, layout->field[i]->name, place_of(layout->field[i]));
    return type;
}

static void add_supplement(struct type_table *table, struct trace_event_type *type,
                           const Pftrace__EventDescriptor__Layout *layout)
{
    type->has_supplement = true;
    for (size_t i = 0; i < MIN(layout->n_field, MAX_TYPE_FIELDS); i++) {
        const char *name = keep(table, layout->field[i]->name);
        const struct trace_field_type *known = type_find_field(type, name);
        struct trace_field_type *field =
            known ? type_field_at(type, known->slot)
                  : add_field(table, type, name, (struct field_place){0});

        if (field)
            field->in_supplement = place_of(layout->field[i]);
        if (field && type->is_met)
            meanings_apply(table->meanings, type, field);
    }
}

static void learn_descriptor(struct type_table *table, struct wire bytes, bool is_supplement)
{
    const uint64_t number = wire_number(bytes, EVENT_DESCRIPTOR_FIELD_ID);
    struct trace_event_type *known = find_numbered(table, number);
    const bool is_new = is_supplement ? known && !known->has_supplement : !known;

    if (!is_new || number >= TYPE_NUMBERS || number == EVENT_GENERIC ||
        wire_size(bytes) > MAX_DESCRIPTOR_SIZE || table->field_count >= MAX_FIELDS)
        return;
    Pftrace__EventDescriptor *descriptor =
        pftrace__event_descriptor__unpack(UNPACK_ALLOCATOR, wire_size(bytes), bytes.at);
    if (descriptor && descriptor->layout && is_supplement)
        add_supplement(table, known, descriptor->layout);
    else if (descriptor && descriptor->layout)
        table->by_number[number] = add_described(table, descriptor);
    pftrace__event_descriptor__free_unpacked(descriptor, NULL);
}

void type_table_learn(struct type_table *table, struct wire descriptors)
{
    struct wire_field field;

    while (wire_next(&descriptors, &field)) {
        if (field.tag == BYTES_TAG(BUNDLE_TYPES))
            meanings_learn(table->meanings, field.bytes);
        else if (field.tag == BYTES_TAG(BUNDLE_DESCRIPTORS))
            learn_descriptor(table, field.bytes, false);
        else if (field.tag == BYTES_TAG(BUNDLE_SUPPLEMENT_DESCRIPTORS))
            learn_descriptor(table, field.bytes, true);
    }
}

static void announce_change(const struct type_table *table)
{
    if (table->before_change)
        table->before_change(table->before_change_data);
}

void type_table_meet(struct type_table *table, struct trace_event_type *type)
{
    announce_change(table);
    for (guint i = 0; i < type->fields->len; i++)
        meanings_apply(table->meanings, type, type_field_at(type, i));
    type->is_met = true;
    type->is_wanted = !table->wants || table->wants(table->wants_data, type);
    type->is_skipped = !type->is_wanted && type->role != ROLE_SWITCH;
}

/* The key-value form has no descriptors, so its types grow as names appear. */
static void add_keys(struct type_table *table, struct trace_event_type *type, struct wire payload)
{
    struct wire_field pair;

    for (size_t position = 0; table->field_count < MAX_FIELDS && wire_next(&payload, &pair);) {
        const struct wire key = wire_bytes(pair.bytes, KEY_VALUE_EVENT_FIELD_NAME);

        if (pair.tag != BYTES_TAG(KEY_VALUE_EVENT_FIELD) || type_find_key(type, key, position++))
            continue;
        announce_change(table);
        g_autofree char *name = wire_to_string(key);
        const bool is_signed =
            wire_find(pair.bytes, VARINT_TAG(KEY_VALUE_EVENT_FIELD_INT_VALUE)).tag;
        struct trace_field_type *field =
            add_field(table, type, name,
                      (struct field_place){.encoding = is_signed ? TRACE_SIGNED : TRACE_UNSIGNED});
        if (field && type->is_met)
            meanings_apply(table->meanings, type, field);
    }
}

static struct trace_event_type *find_named(struct type_table *table, struct wire payload)
{
    g_autofree char *name = wire_to_string(wire_bytes(payload, KEY_VALUE_EVENT_EVENT_NAME));

    name[strnlen(name, MAX_TYPE_NAME)] = '\0';
    struct trace_event_type *type = g_hash_table_lookup(table->by_name, name);
    if (!type && g_hash_table_size(table->by_name) < MAX_NAMED_TYPES) {
        const Pftrace__EventType *declared = meanings_find(table->meanings, "", name);

        type = add_type(table, declared ? declared->group : "", name, TRACE_FORM_KEY_VALUE);
        g_hash_table_insert(table->by_name, (void *)type->name, type);
    }
    if (type && (!type->is_met || type->is_wanted))
        add_keys(table, type, payload);
    return type;
}

const struct trace_event_type *type_table_find(struct type_table *table, uint64_t number,
                                               struct wire payload)
{
    struct trace_event_type *type =
        number == EVENT_GENERIC ? find_named(table, payload) : find_numbered(table, number);

    if (type && !type->is_met)
        type_table_meet(table, type);
    return type;
}
