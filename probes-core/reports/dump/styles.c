#include "reports/dump/styles.h"

static void clear_field_style(void *data)
{
    struct field_style *style = data;

    for (size_t i = 0; style->recent && i < RECENT_VALUES; i++)
        g_free(style->recent[i].label.text);
    g_free(style->recent);
    g_free(style->label.text);
}

static enum event_shape shape_of(const struct trace_event_type *type)
{
    static const char *const names[] = {[SHAPE_MARKER] = "print",
                                        [SHAPE_GRAPH_ENTRY] = "funcgraph_entry",
                                        [SHAPE_GRAPH_EXIT] = "funcgraph_exit"};

    for (size_t shape = SHAPE_PLAIN + 1; shape < G_N_ELEMENTS(names); shape++)
        if (strcmp(type->name, names[shape]) == 0)
            return (enum event_shape)shape;
    return SHAPE_PLAIN;
}

struct event_style *event_style_new(const struct trace_event_type *type)
{
    struct event_style *style = g_new0(struct event_style, 1);

    style->type = type;
    style->shape = shape_of(type);
    style->call = call_role_of(type);
    style->function = type->form == TRACE_FORM_KPROBE ? type_find_field(type, "name") : NULL;
    style->fields = g_array_new(false, true, sizeof(struct field_style));
    g_array_set_clear_func(style->fields, clear_field_style);
    return style;
}

void event_style_free(void *data)
{
    struct event_style *style = data;

    if (!style)
        return;
    g_array_unref(style->fields);
    g_free(style->label.text);
    g_free(style);
}

static bool depends_on_others(const struct trace_field_type *field)
{
    for (size_t i = 0; i < field->table_count; i++)
        for (size_t j = 0; j < field->tables[i]->n_conditions; j++)
            if (g_strcmp0(field->tables[i]->conditions[j]->field, field->name) != 0)
                return true;
    return false;
}

struct field_style *event_style_add_field(struct event_style *style)
{
    const struct trace_event_type *type = style->type;
    const struct trace_field_type *field = type_field_at(type, style->fields->len);

    g_array_set_size(style->fields, field->slot + 1U);
    struct field_style *added = &g_array_index(style->fields, struct field_style, field->slot);
    /* Wakings have their flags even when nobody asked, for the thread model. */
    added->is_hidden = field == type->flags_field && !type_find_field(type, "common_preempt_count");
    added->has_names = field_has_names(field);
    if (added->has_names && !depends_on_others(field))
        added->recent = g_new0(struct recent_value, RECENT_VALUES);
    return added;
}

void trim_marker(struct trace_field *field)
{
    /* probesd puts this before plain text, so that Perfetto shows it. */
    static const char instant[] = "I|0|";
    const size_t prefix_size = sizeof instant - 1;

    if (field->size && field->text[field->size - 1] == '\n')
        field->size--;
    if (field->size < prefix_size || memcmp(field->text, instant, prefix_size) != 0)
        return;
    field->text += prefix_size;
    field->size -= prefix_size;
    /* And a space too, where Perfetto would find no name. */
    if (field->size && *field->text == ' ' && (field->size == 1 || field->text[1] == '|')) {
        field->text++;
        field->size--;
    }
}
