#include "config/schema.h"

#include "config/session_options.h"

#define QUOTED_NUMBER "^[-+]?[0-9]+(\\.[0-9]*)?([eE][-+]?[0-9]+)?$"

static json_t *object_schema(option_list options, const char *pointer);

/* A plugin's text need not be UTF-8. */
static json_t *new_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return json_string(valid);
}

/* A JSON pointer, in the form that it takes in a URI. */
static char *pointer_to(const char *parent, const char *section, const char *key)
{
    g_autoptr(GString) step = g_string_new(key);

    g_string_replace(step, "~", "~0", 0);
    g_string_replace(step, "/", "~1", 0);
    g_autofree char *escaped = g_uri_escape_string(step->str, NULL, false);
    return g_strjoin("/", parent, section, escaped, NULL);
}

static json_t *number_schema(const struct probesd_option *option)
{
    const bool is_integer = option->type == PROBESD_INT;
    json_t *schema = json_pack("{s[ss]ss}", "type", is_integer ? "integer" : "number", "string",
                               "pattern", QUOTED_NUMBER);

    if (is_integer && (option->min || option->max)) {
        json_object_set_new(schema, "minimum", json_integer(option->min));
        json_object_set_new(schema, "maximum", json_integer(option->max));
    }
    return schema;
}

static json_t *enum_schema(const struct probesd_choice *choices)
{
    json_t *names = json_array();
    g_autoptr(GString) numbers = g_string_new(NULL);
    json_t *plain_numbers = json_array();

    for (; choices->name; choices++) {
        json_array_append_new(names, new_text(choices->name));
        json_array_append_new(plain_numbers, json_integer(choices->number));
        g_string_append_printf(numbers, "%s%" G_GINT64_FORMAT, numbers->len ? "|" : "",
                               choices->number);
    }
    /* Editors should offer the names alone. */
    return json_pack("{s[{so}{sosb}{ssso}]}", "anyOf", "enum", names, "enum", plain_numbers,
                     "doNotSuggest", true, "type", "string", "pattern",
                     json_sprintf("^(%s)$", numbers->str));
}

static json_t *value_schema(const struct probesd_option *option, const char *pointer)
{
    switch (option->type) {
    case PROBESD_BOOL:
        return json_pack("{s[ss]ss}", "type", "boolean", "string", "pattern", "^(true|false)$");
    case PROBESD_INT:
    case PROBESD_DOUBLE:
        return number_schema(option);
    case PROBESD_STRING:
        return json_pack("{ss}", "type", "string");
    case PROBESD_ENUM:
        return enum_schema(option->choices);
    default:
        return object_schema(option->members, pointer);
    }
}

/* What an unsupported key may still be. */
static json_t *empty_values(const struct probesd_option *option)
{
    json_t *values = json_pack("[bis]", false, 0, "");

    for (const struct probesd_choice *choice = option->choices; choice && choice->name; choice++)
        if (choice->number == 0)
            json_array_append_new(values, new_text(choice->name));
    return values;
}

static json_t *option_schema(const struct probesd_option *option, const char *pointer)
{
    g_autofree char *items = g_strconcat(pointer, "/items", NULL);
    const char *help = option->help ? option->help : "";

    if (option->flags & PROBESD_UNSUPPORTED) {
        g_autofree char *reason = g_strconcat("Not supported: ", help, NULL);

        return json_pack("{sosbso}", "description", new_text(reason), "doNotSuggest", true, "enum",
                         empty_values(option));
    }
    json_t *schema =
        option->flags & PROBESD_REPEATED
            ? json_pack("{ssso}", "type", "array", "items", value_schema(option, items))
            : value_schema(option, pointer);
    g_autofree char *description =
        g_strconcat(help, option->flags & PROBESD_ROOT_ONLY ? " (root only)" : "", NULL);
    if (*description)
        json_object_set_new(schema, "description", new_text(g_strchug(description)));
    if (option->default_value)
        json_object_set_new(schema, "default", option_default(option));
    return schema;
}

static void append_to(json_t *schema, const char *keyword, json_t *element)
{
    if (!json_object_get(schema, keyword))
        json_object_set_new(schema, keyword, json_array());
    json_array_append_new(json_object_get(schema, keyword), element);
}

static void add_property(json_t *schema, const struct probesd_option *option, const char *parent)
{
    json_t *properties = json_object_get(schema, "properties");
    g_autofree char *pointer = pointer_to(parent, "properties", option->name);
    g_autofree char *camel = camel_case(option->name);
    const bool has_two_spellings = strcmp(camel, option->name) != 0;

    /* Of two declarations, the first counts. */
    if (json_object_get(properties, option->name))
        return;
    json_object_set_new(properties, option->name, option_schema(option, pointer));
    if (has_two_spellings)
        json_object_set_new(properties, camel, json_pack("{ss}", "$ref", pointer));
    if (option->flags & PROBESD_REQUIRED && has_two_spellings)
        append_to(
            schema, "allOf",
            json_pack("{s[{s[s]}{s[s]}]}", "oneOf", "required", option->name, "required", camel));
    else if (option->flags & PROBESD_REQUIRED)
        append_to(schema, "required", json_string(option->name));
}

static json_t *object_schema(option_list options, const char *pointer)
{
    if (!options)
        return json_pack("{ss}", "type", "object");
    json_t *schema =
        json_pack("{sssbs{}}", "type", "object", "additionalProperties", false, "properties");
    for (; *options; options++)
        add_property(schema, *options, pointer);
    return schema;
}

static json_t *property(const json_t *schema, const char *name)
{
    return json_object_get(json_object_get(schema, "properties"), name);
}

static json_t *source_config(const json_t *session)
{
    return property(json_object_get(property(session, "data_sources"), "items"), "config");
}

json_t *schema_new(void)
{
    json_t *schema = object_schema(session_options, "#");

    json_object_update_new(schema, json_pack("{sssss{}}", "$schema",
                                             "http://json-schema.org/draft-07/schema#", "title",
                                             "A probesd session", "definitions"));
    json_object_update_new(source_config(schema), json_pack("{s[s]s{s{s[]}}}", "required", "name",
                                                            "properties", "name", "enum"));
    return schema;
}

void schema_add_source(json_t *schema, const char *name, const char *help, option_list options)
{
    g_autofree char *pointer = pointer_to("#", "definitions", name);
    json_t *definition = object_schema(options, pointer);
    json_t *config = source_config(schema);

    if (help)
        json_object_set_new(definition, "description", new_text(help));
    json_object_set_new(json_object_get(schema, "definitions"), name, definition);
    append_to(property(config, "name"), "enum", json_string(name));
    append_to(config, "allOf",
              json_pack("{s{s[s]s{s{ss}}}s{ss}}", "if", "required", "name", "properties", "name",
                        "const", name, "then", "$ref", pointer));
}
