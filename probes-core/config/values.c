#include "config/values.h"

static struct probesd_value *new_value(const char *name, const json_t *json, const char *string,
                                       GPtrArray *items)
{
    struct probesd_value *value = g_new0(struct probesd_value, 1);

    value->size = sizeof *value;
    value->is_set = json != NULL;
    value->name = name;
    value->string = g_strdup(string ? string : "");
    value->count = items->len;
    g_ptr_array_add(items, NULL);
    value->items = (const struct probesd_value *const *)g_ptr_array_free(items, false);
    return value;
}

static struct probesd_value *new_single(const json_t *json, const struct probesd_option *option)
{
    if (option->type == PROBESD_OBJECT) {
        struct probesd_value *object = values_new(json, option->members);

        object->name = option->name;
        return object;
    }
    g_autoptr(json_t) fallback = option_default(option);
    const json_t *given = json ? json : fallback;
    struct probesd_value *value =
        new_value(option->name, json, json_string_value(given), g_ptr_array_new());

    value->integer = json_is_true(given) ? 1 : json_integer_value(given);
    value->real = json_number_value(given);
    for (const struct probesd_choice *choice = option->choices; choice && choice->name; choice++)
        if (strcmp(choice->name, value->string) == 0)
            value->integer = choice->number;
    return value;
}

static struct probesd_value *new_list(const json_t *json, const struct probesd_option *option)
{
    GPtrArray *elements = g_ptr_array_new();

    for (size_t i = 0; i < json_array_size(json); i++)
        g_ptr_array_add(elements, new_single(json_array_get(json, i), option));
    return new_value(option->name, json, NULL, elements);
}

struct probesd_value *values_new(const json_t *object, option_list options)
{
    GPtrArray *members = g_ptr_array_new();

    for (; options && *options; options++) {
        const json_t *json = json_object_get(object, (*options)->name);

        g_ptr_array_add(members, (*options)->flags & PROBESD_REPEATED ? new_list(json, *options)
                                                                      : new_single(json, *options));
    }
    return new_value("", object, NULL, members);
}

void values_free(const struct probesd_value *value)
{
    for (size_t i = 0; i < value->count; i++)
        values_free(value->items[i]);
    g_free((void *)value->items);
    g_free((void *)value->string);
    g_free((void *)value);
}
