#include "reading/layouts.h"

struct layouts {
    GHashTable *by_number;
    GPtrArray *all;
    GStringChunk *names;
};

static const char *const typed_lines[] = {
#include "ftrace-events.inc"
};

/* The schemas do not mark the fields that hold the id of a kernel symbol. */
static const char *const symbol_fields[] = {"call_site", "caller", "fun",      "func",
                                            "function",  "ip",     "location", "parent_ip",
                                            "shrink",    NULL};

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
    return g_string_chunk_insert_const(layouts->names, name ? name : "");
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
                              .form = form,
                              .fields = g_array_new(false, false, sizeof(struct layout_field))};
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
static void add_typed(struct layouts *layouts, const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, "/ ", -1);
    struct layout *layout = add_layout(layouts, words[0], words[1], TRACE_FORM_TYPED);

    for (char **word = words + 3; *word; word++) {
        g_auto(GStrv) parts = g_strsplit_set(*word, "=:", -1);
        const struct layout_field field = {.name = keep(layouts, parts[0]),
                                           .number = (uint32_t)strtoul(parts[1], NULL, 10),
                                           .kind = typed_kind(parts[0], parts[2])};

        g_array_append_val(layout->fields, field);
    }
    g_hash_table_insert(layouts->by_number, GUINT_TO_POINTER(strtoul(words[2], NULL, 10)), layout);
}

struct layouts *layouts_new(void)
{
    struct layouts *layouts = g_new(struct layouts, 1);

    layouts->by_number = g_hash_table_new(NULL, NULL);
    layouts->all = g_ptr_array_new_with_free_func(free_layout);
    layouts->names = g_string_chunk_new(4096);
    for (size_t i = 0; i < G_N_ELEMENTS(typed_lines); i++)
        add_typed(layouts, typed_lines[i]);
    return layouts;
}

void layouts_free(struct layouts *layouts)
{
    g_hash_table_unref(layouts->by_number);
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
                                    const Pftrace__EventDescriptor *descriptor)
{
    struct layout *layout =
        add_layout(layouts, descriptor->group_name, descriptor->layout->name, TRACE_FORM_DESCRIBED);

    for (size_t i = 0; i < descriptor->layout->n_field; i++) {
        const Pftrace__EventDescriptor__Field *described = descriptor->layout->field[i];
        const struct layout_field field = {.name = keep(layouts, described->name),
                                           .number = (uint32_t)described->number,
                                           .kind = described_kind(described->type),
                                           .is_zigzag = described->type == TYPE_SINT32 ||
                                                        described->type == TYPE_SINT64};

        g_array_append_val(layout->fields, field);
    }
    return layout;
}

void layouts_learn(struct layouts *layouts, const Pftrace__Bundle *bundle)
{
    for (size_t i = 0; i < bundle->n_descriptors; i++) {
        const Pftrace__EventDescriptor *descriptor = bundle->descriptors[i];
        void *key = GUINT_TO_POINTER((uint32_t)descriptor->field_id);

        if (descriptor->layout && !g_hash_table_contains(layouts->by_number, key))
            g_hash_table_insert(layouts->by_number, key, add_described(layouts, descriptor));
    }
    for (size_t i = 0; i < bundle->n_supplement_descriptors; i++) {
        const Pftrace__EventDescriptor *descriptor = bundle->supplement_descriptors[i];
        struct layout *typed = g_hash_table_lookup(
            layouts->by_number, GUINT_TO_POINTER((uint32_t)descriptor->field_id));

        if (descriptor->layout && typed && !typed->supplement)
            typed->supplement = add_described(layouts, descriptor);
    }
}

const struct layout *layouts_find(const struct layouts *layouts, uint32_t number)
{
    return g_hash_table_lookup(layouts->by_number, GUINT_TO_POINTER(number));
}

const struct layout_field *layout_find_field(const struct layout *layout, uint32_t number)
{
    for (guint i = 0; i < layout->fields->len; i++) {
        const struct layout_field *field = &g_array_index(layout->fields, struct layout_field, i);

        if (field->number == number)
            return field;
    }
    return NULL;
}
