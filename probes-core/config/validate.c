#include "config/validate.h"

#include "lib/error.h"
#include "lib/nearest.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEEPEST_OPTION = 16,
    FEW_CHOICES = 5,
};

G_GNUC_PRINTF(2, 3)
static json_t *refuse(const struct validation *validation, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail(validation->error, EINVAL, "%s%s%s", validation->place->str,
         validation->place->len ? ": " : "", reason);
    return NULL;
}

static json_t *refuse_value(const struct validation *validation, const json_t *value,
                            const char *expected)
{
    g_autofree char *text =
        json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));

    return refuse(validation, "expected %s, not %.60s", expected, text);
}

static bool read_real(const json_t *value, double *real)
{
    const char *text = json_string_value(value);
    char *end = NULL;

    *real = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    return text ? end != text && !end[strspn(end, " \t")] && isfinite(*real)
                : json_is_number(value);
}

static bool read_integer(const json_t *value, gint64 *integer)
{
    double real;

    *integer = json_integer_value(value);
    if (json_is_integer(value) ||
        (json_is_string(value) && g_ascii_string_to_signed(json_string_value(value), 10, G_MININT64,
                                                           G_MAXINT64, integer, NULL)))
        return true;
    /* 5e3 and 5000.0 are whole numbers too, as far as a double is exact. */
    if (!read_real(value, &real) || fabs(real) > 0x1p53)
        return false;
    *integer = (gint64)real;
    return (double)*integer == real;
}

static json_t *validate_bool(const struct validation *validation, json_t *value)
{
    const char *text = json_string_value(value);

    if (json_is_true(value) || spells_name(text, "true"))
        return json_true();
    if (json_is_false(value) || spells_name(text, "false"))
        return json_false();
    return refuse_value(validation, value, "true or false");
}

static json_t *validate_integer(const struct validation *validation, const json_t *value,
                                const struct probesd_option *option)
{
    gint64 integer;

    if (!read_integer(value, &integer))
        return refuse_value(validation, value, "a whole number");
    if ((option->min || option->max) && (integer < option->min || integer > option->max))
        return refuse(validation, "%" PRId64 " is outside the range %" PRId64 " to %" PRId64,
                      integer, option->min, option->max);
    return json_integer(integer);
}

static json_t *refuse_choice(const struct validation *validation, const json_t *value,
                             const struct probesd_choice *choices)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) all = g_string_new(NULL);

    for (; choices->name; choices++) {
        g_ptr_array_add(names, (void *)choices->name);
        g_string_append_printf(all, "%s%s", all->len ? " or " : "", choices->name);
    }
    const char *expected =
        names->len <= FEW_CHOICES ? all->str : "a value that --list-plugins names";
    if (!json_is_string(value))
        return refuse_value(validation, value, expected);
    g_autofree char *otherwise = g_strconcat("it takes ", expected, NULL);
    g_autofree char *hint = suggest_name(json_string_value(value), names, otherwise);
    return refuse(validation, "unknown value \"%.200s\"%s", json_string_value(value), hint);
}

static json_t *validate_enum(const struct validation *validation, const json_t *value,
                             const struct probesd_option *option)
{
    gint64 number;
    const bool is_number = read_integer(value, &number);
    const char *text = json_string_value(value);
    const char *alike = NULL;
    int alike_count = 0;

    for (const struct probesd_choice *choice = option->choices; choice->name; choice++)
        if (is_number ? number == choice->number : g_strcmp0(text, choice->name) == 0)
            return json_string(choice->name);
    for (const struct probesd_choice *choice = option->choices; choice->name; choice++) {
        if (spells_name(text, choice->name)) {
            alike = choice->name;
            alike_count++;
        }
    }
    return alike_count == 1 ? json_string(alike)
                            : refuse_choice(validation, value, option->choices);
}

static json_t *validate_one(struct validation *validation, json_t *value,
                            const struct probesd_option *option)
{
    double real;

    switch (option->type) {
    case PROBESD_BOOL:
        return validate_bool(validation, value);
    case PROBESD_INT:
        return validate_integer(validation, value, option);
    case PROBESD_DOUBLE:
        return read_real(value, &real) ? json_real(real)
                                       : refuse_value(validation, value, "a number");
    case PROBESD_STRING:
        return json_is_string(value) ? json_incref(value)
                                     : refuse_value(validation, value, "a string");
    case PROBESD_ENUM:
        return validate_enum(validation, value, option);
    default:
        return validate_object(validation, value, option->members);
    }
}

static json_t *validate_list(struct validation *validation, json_t *list,
                             const struct probesd_option *option)
{
    g_autoptr(json_t) clean = json_array();
    const size_t place_length = validation->place->len;
    size_t index;
    json_t *element;

    json_array_foreach (list, index, element) {
        g_string_append_printf(validation->place, "[%zu]", index);
        if (json_array_append_new(clean, validate_one(validation, element, option)) != 0)
            return NULL;
        g_string_truncate(validation->place, place_length);
    }
    return g_steal_pointer(&clean);
}

static bool is_empty(const json_t *value)
{
    return json_is_false(value) || (json_is_number(value) && json_number_value(value) == 0) ||
           (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

char *camel_case(const char *name)
{
    GString *camel = g_string_new(NULL);

    for (; *name; name++) {
        const bool raised = *name == '_' && name[1];

        name += raised;
        g_string_append_c(camel, raised ? g_ascii_toupper(*name) : *name);
    }
    return g_string_free(camel, false);
}

bool is_camel_case_of(const char *key, const char *name)
{
    g_autofree char *camel = *key == *name || *name == '_' ? camel_case(name) : NULL;

    return g_strcmp0(key, camel) == 0;
}

static const struct probesd_option *find_option(option_list options, const char *key)
{
    for (; options && *options; options++)
        if (strcmp(key, (*options)->name) == 0 || is_camel_case_of(key, (*options)->name))
            return *options;
    return NULL;
}

static json_t *refuse_key(const struct validation *validation, option_list options, const char *key)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (; *options; options++) {
        const struct probesd_option *option = *options;
        /* A source's "config" declares no members, since its name chooses them. */
        const bool holds_key = strcmp(option->name, "config") == 0 && !option->members
                                   ? strcmp(key, "name") == 0
                                   : find_option(option->members, key) != NULL;

        if (option->flags & PROBESD_UNSUPPORTED)
            continue;
        if (holds_key)
            return refuse(validation, UNKNOWN_KEY "%s\"; does it belong inside \"%s\"?", key,
                          option->name);
        g_ptr_array_add(names, (void *)option->name);
    }
    g_autofree char *hint = suggest_name(key, names, "--list-plugins names the keys");
    return refuse(validation, UNKNOWN_KEY "%.200s\"%s", key, hint);
}

/* In any spelling, since no other check reads the value of an unsupported key. */
static bool asks_for_nothing(const json_t *value, const struct probesd_option *option)
{
    const char *text = json_string_value(value);

    for (const struct probesd_choice *choice = option->choices; choice && choice->name; choice++)
        if (choice->number == 0 && spells_name(text, choice->name))
            return true;
    return is_empty(value) || (json_is_object(value) && json_object_size(value) == 0) ||
           (option->type != PROBESD_STRING &&
            (g_strcmp0(text, "0") == 0 || spells_name(text, "false")));
}

static bool add_member(struct validation *validation, json_t *clean,
                       const struct probesd_option *option, json_t *given)
{
    const bool is_list = option->flags & PROBESD_REPEATED;
    /* The text form cannot tell a list of one from a single value. */
    g_autoptr(json_t) value =
        is_list && !json_is_array(given) ? json_pack("[O]", given) : json_incref(given);

    if (json_is_null(given))
        return true;
    if (option->flags & PROBESD_UNSUPPORTED)
        return asks_for_nothing(given, option) ||
               refuse(validation, "not supported: %s", option->help);
    if (option->flags & PROBESD_ROOT_ONLY && !validation->is_root && !is_empty(value))
        return refuse(validation, "only root may set this");
    if (json_object_get(clean, option->name))
        return refuse(validation, "given twice, in two spellings");
    if (!is_list && json_array_size(value) > 1) {
        g_string_append(validation->place, "[1]");
        return refuse(validation, "this key takes one value only");
    }
    return json_object_set_new(clean, option->name,
                               is_list ? validate_list(validation, value, option)
                                       : validate_one(validation, value, option)) == 0;
}

json_t *validate_object(struct validation *validation, json_t *object, option_list options)
{
    g_autoptr(json_t) clean = json_object();
    const size_t place_length = validation->place->len;
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        return refuse_value(validation, object, "an object in {braces}");
    if (!options)
        return json_incref(object);
    json_object_foreach (object, key, value) {
        const struct probesd_option *option = find_option(options, key);

        if (!option)
            return refuse_key(validation, options, key);
        g_string_append_printf(validation->place, "%s%s", place_length ? "." : "", key);
        if (!add_member(validation, clean, option, value))
            return NULL;
        g_string_truncate(validation->place, place_length);
    }
    for (; *options; options++)
        if ((*options)->flags & PROBESD_REQUIRED && !json_object_get(clean, (*options)->name))
            return refuse(validation, "\"%s\" is missing", (*options)->name);
    return g_steal_pointer(&clean);
}

json_t *option_default(const struct probesd_option *option)
{
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(json_t) text = json_string(option->default_value);

    return text ? validate_one(&(struct validation){.place = place}, text, option) : NULL;
}

static bool validate_level(option_list options, int depth, GError **error)
{
    if (depth > DEEPEST_OPTION)
        return fail(error, EIO, "its options nest more than %d deep", DEEPEST_OPTION);
    for (; options && *options; options++) {
        const struct probesd_option *option = *options;

        if (option->size < offsetof(struct probesd_option, max) + sizeof option->max ||
            !option->name)
            return fail(error, EIO, "one of its options lacks a size or a name");
        if (option->type < PROBESD_BOOL || option->type > PROBESD_OBJECT ||
            (option->type == PROBESD_ENUM && !option->choices))
            return fail(error, EIO, "its option \"%s\" has no valid type", option->name);
        g_autoptr(json_t) fallback = option_default(option);
        if (option->default_value && (!fallback || option->flags & PROBESD_REPEATED))
            return fail(error, EIO, "its option \"%s\" has an invalid default", option->name);
        if (!validate_level(option->members, depth + 1, error))
            return false;
    }
    return true;
}

bool validate_declarations(option_list options, GError **error)
{
    return validate_level(options, 0, error);
}
