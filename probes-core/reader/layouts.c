#include "reader/layouts.h"

#include "trace.pb-c.h"

enum {
    DESCRIPTOR_FIELD_ID = VARINT_TAG(1),
    LARGEST_DESCRIPTOR = 1 << 16,
    MAX_NAMED_LAYOUTS = 1 << 16,
    /* Of all layouts together; a kernel's events have some twenty thousand. */
    MAX_FIELDS = 1 << 19,
};

static const char *const typed_lines[] = {
#include "ftrace-events.inc"
};

/* The schemas do not mark the fields that hold the id of a kernel symbol. */
static const char *const symbol_fields[] = {"call_site", "caller",  "fun", "func",
                                            "function",  "handler", "ip",  "location",
                                            "parent_ip", "shrink",  NULL};

/* The types of descriptor.proto that are not plain unsigned numbers. */
enum {
    TYPE_DOUBLE = 1,
    TYPE_FLOAT = 2,
    TYPE_INT64 = 3,
    TYPE_INT32 = 5,
    TYPE_STRING = 9,
    TYPE_BYTES = 12,
    TYPE_SFIXED32 = 15,
    TYPE_SFIXED64 = 16,
    TYPE_SINT32 = 17,
    TYPE_SINT64 = 18,
};

static const char *keep(struct layouts *layouts, const char *name)
{
    char cut[LONGEST_LAYOUT_NAME + 1];

    g_strlcpy(cut, name ? name : "", sizeof cut);
    return g_string_chunk_insert_const(layouts->names, cut);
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
                 {"next_prio", FIELD_PRIORITY},
                 {"prev_state", FIELD_DETAIL},
                 {"clone_flags", FIELD_DETAIL},
                 {"prev_pid", FIELD_PREVIOUS_PID},
                 {"prev_comm", FIELD_PREVIOUS_NAME}};

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return known[i].role;
    return FIELD_OTHER;
}

static struct layout_field *field_at(const struct layout *layout, size_t position)
{
    return &g_array_index(layout->fields, struct layout_field, position);
}

static const struct layout_field *add_field(struct layouts *layouts, struct layout *layout,
                                            struct layout_field field)
{
    if (layout->fields->len == MAX_LAYOUT_FIELDS)
        return NULL;
    layouts->field_count++;
    field.slot = (uint16_t)(layout->first_slot + layout->fields->len);
    field.role = layout->role ? field_role_of(field.name) : FIELD_OTHER;
    g_array_append_val(layout->fields, field);
    if (field.number < G_N_ELEMENTS(layout->position_after))
        layout->position_after[field.number] = (uint8_t)layout->fields->len;
    return field_at(layout, layout->fields->len - 1);
}

static void free_layout(void *layout)
{
    g_array_unref(((struct layout *)layout)->fields);
    g_free(layout);
}

static struct layout *add_layout(struct layouts *layouts, const char *group, const char *name,
                                 enum trace_event_form form)
{
    struct layout *layout = g_new(struct layout, 1);

    *layout = (struct layout){.group = keep(layouts, group),
                              .name = keep(layouts, name),
                              .index = layouts->all->len,
                              .form = form,
                              .fields = g_array_new(false, false, sizeof(struct layout_field))};
    /* A copy repeats what another instance of a trace.dat recorded. */
    if (form != TRACE_FORM_KEY_VALUE && !g_str_has_suffix(layout->group, ".copy"))
        layout->role = event_role_of(layout->name);
    g_ptr_array_add(layouts->all, layout);
    return layout;
}

static enum trace_value_kind typed_kind(const char *name, const char *kind)
{
    if (g_strcmp0(kind, "signed") == 0)
        return TRACE_SIGNED;
    if (g_strcmp0(kind, "text") == 0)
        return TRACE_TEXT;
    if (g_strcmp0(kind, "bytes") == 0)
        return TRACE_BYTES;
    return g_strv_contains(symbol_fields, name) ? TRACE_SYMBOL : TRACE_UNSIGNED;
}

/* "GROUP/EVENT NUMBER FIELD=NUMBER[:KIND]..." */
static struct layout *add_typed(struct layouts *layouts, const char *line,
                                enum trace_event_form form)
{
    g_auto(GStrv) words = g_strsplit_set(line, "/ ", -1);
    struct layout *layout = add_layout(layouts, words[0], words[1], form);

    for (char **word = words + 3; *word; word++) {
        g_auto(GStrv) parts = g_strsplit_set(*word, "=:", -1);
        const struct layout_field field = {.name = keep(layouts, parts[0]),
                                           .number = (uint32_t)strtoul(parts[1], NULL, 10),
                                           .kind = typed_kind(parts[0], parts[2]),
                                           .is_list = g_strcmp0(parts[2], "list") == 0};

        add_field(layouts, layout, field);
    }
    return layouts->by_number[strtoul(words[2], NULL, 10)] = layout;
}

struct layout *layouts_add_typed(struct layouts *layouts, uint64_t number)
{
    const char *line = number < TYPED_NUMBERS ? layouts->typed_lines[number] : NULL;

    return line ? add_typed(layouts, line, TRACE_FORM_TYPED) : NULL;
}

struct layouts *layouts_new(void)
{
    struct layouts *layouts = g_new0(struct layouts, 1);

    layouts->by_number = g_new0(struct layout *, LAYOUT_NUMBERS);
    layouts->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    layouts->all = g_ptr_array_new_with_free_func(free_layout);
    layouts->names = g_string_chunk_new(4096);
    for (size_t i = 0; i < G_N_ELEMENTS(typed_lines); i++) {
        const unsigned long number = strtoul(strchr(typed_lines[i], ' '), NULL, 10);

        g_assert(number < TYPED_NUMBERS);
        layouts->typed_lines[number] = typed_lines[i];
    }
    /* Rows of columns take these straight from by_number. */
    layouts_add_typed(layouts, LAYOUT_SWITCH);
    layouts_add_typed(layouts, LAYOUT_WAKING);
    add_typed(layouts, "/kprobe_event 542 name=1:text type=2", TRACE_FORM_KPROBE);
    return layouts;
}

void layouts_free(struct layouts *layouts)
{
    g_free((void *)layouts->by_number);
    g_hash_table_unref(layouts->by_name);
    g_ptr_array_unref(layouts->all);
    g_string_chunk_free(layouts->names);
    g_free(layouts);
}

static enum trace_value_kind described_kind(int32_t type)
{
    switch (type) {
    case TYPE_DOUBLE:
    case TYPE_FLOAT:
        return TRACE_REAL;
    case TYPE_INT64:
    case TYPE_INT32:
    case TYPE_SFIXED32:
    case TYPE_SFIXED64:
    case TYPE_SINT32:
    case TYPE_SINT64:
        return TRACE_SIGNED;
    case TYPE_STRING:
        return TRACE_TEXT;
    case TYPE_BYTES:
        return TRACE_BYTES;
    default:
        return TRACE_UNSIGNED;
    }
}

static struct layout *add_described(struct layouts *layouts,
                                    const Pftrace__EventDescriptor *descriptor, guint first_slot)
{
    struct layout *layout =
        add_layout(layouts, descriptor->group_name, descriptor->layout->name, TRACE_FORM_DESCRIBED);

    layout->first_slot = (uint16_t)first_slot;
    for (size_t i = 0; i < descriptor->layout->n_field; i++) {
        const Pftrace__EventDescriptor__Field *described = descriptor->layout->field[i];
        const struct layout_field field = {.name = keep(layouts, described->name),
                                           .number = (uint32_t)described->number,
                                           .kind = described_kind(described->type),
                                           .is_zigzag = described->type == TYPE_SINT32 ||
                                                        described->type == TYPE_SINT64};

        add_field(layouts, layout, field);
    }
    return layout;
}

static void add_supplement(struct layouts *layouts, struct layout *typed,
                           const Pftrace__EventDescriptor *descriptor)
{
    const struct layout *supplement = add_described(layouts, descriptor, typed->fields->len);

    for (guint i = 0; i < typed->fields->len; i++)
        for (guint j = 0; j < supplement->fields->len; j++)
            field_at(typed, i)->is_in_supplement_too |=
                strcmp(field_at(typed, i)->name, field_at(supplement, j)->name) == 0;
    typed->supplement = supplement;
}

static void learn(struct layouts *layouts, struct wire bytes, bool is_supplement)
{
    const uint64_t number = wire_find(bytes, DESCRIPTOR_FIELD_ID).number;
    struct layout *known = layouts_find(layouts, number);
    const bool is_new = is_supplement ? known && !known->supplement : !known;

    if (!is_new || number >= LAYOUT_NUMBERS || wire_size(bytes) > LARGEST_DESCRIPTOR ||
        layouts->field_count >= MAX_FIELDS)
        return;
    Pftrace__EventDescriptor *descriptor =
        pftrace__event_descriptor__unpack(NULL, wire_size(bytes), bytes.at);
    if (descriptor && descriptor->layout && is_supplement)
        add_supplement(layouts, known, descriptor);
    else if (descriptor && descriptor->layout)
        layouts->by_number[number] = add_described(layouts, descriptor, 0);
    pftrace__event_descriptor__free_unpacked(descriptor, NULL);
}

void layouts_learn(struct layouts *layouts, const struct bundle *bundle)
{
    struct wire rest = bundle->descriptors;
    struct wire_field field;

    while (wire_next(&rest, &field))
        if (field.tag == IN_BUNDLE_DESCRIPTOR || field.tag == IN_BUNDLE_SUPPLEMENT_DESCRIPTOR)
            learn(layouts, field.bytes, field.tag == IN_BUNDLE_SUPPLEMENT_DESCRIPTOR);
}

static void terminate(char text[static LONGEST_LAYOUT_NAME + 1], struct wire name)
{
    const size_t size = MIN(wire_size(name), LONGEST_LAYOUT_NAME);

    if (size)
        memcpy(text, name.at, size);
    text[size] = '\0';
}

struct layout *layouts_find_named(struct layouts *layouts, struct wire name)
{
    char text[LONGEST_LAYOUT_NAME + 1];

    terminate(text, name);
    struct layout *layout = g_hash_table_lookup(layouts->by_name, text);
    if (!layout && g_hash_table_size(layouts->by_name) < MAX_NAMED_LAYOUTS) {
        layout = add_layout(layouts, "", text, TRACE_FORM_KEY_VALUE);
        g_hash_table_insert(layouts->by_name, (void *)layout->name, layout);
    }
    return layout;
}

const struct layout_field *layouts_find_named_field(struct layouts *layouts, struct layout *layout,
                                                    struct wire name, size_t position)
{
    char text[LONGEST_LAYOUT_NAME + 1];

    terminate(text, name);
    for (guint i = 0; i < layout->fields->len; i++) {
        const struct layout_field *field = field_at(layout, (position + i) % layout->fields->len);

        if (strcmp(field->name, text) == 0)
            return field;
    }
    if (layout->fields->len == MAX_LAYOUT_FIELDS || layouts->field_count >= MAX_FIELDS)
        return NULL;
    return add_field(layouts, layout, (struct layout_field){.name = keep(layouts, text)});
}
