#include "tools/common/flag.h"

#include "lib/error.h"
#include "lib/nearest.h"

#include <getopt.h>

enum {
    OPERAND = 1,
    FIRST_LONG_FLAG = 0x100,
    HELP_COLUMN = 29,
};

struct known_flag {
    const struct flag *flag;
    void *target;
};

struct parser {
    GArray *known;
    GArray *options; /* getopt's view of the same */
    GString *letters;
};

static bool is_optional(const struct flag *flag)
{
    return flag->argument && flag->argument[0] == '[';
}

static void add_flag(struct parser *parser, const struct flag *flag, void *target)
{
    const struct known_flag known = {flag, target};
    const struct option option = {
        flag->name,
        !flag->argument     ? no_argument
        : is_optional(flag) ? optional_argument
                            : required_argument,
        NULL, flag->letter ? flag->letter : FIRST_LONG_FLAG + (int)parser->known->len};

    g_array_append_val(parser->known, known);
    g_array_append_val(parser->options, option);
    if (flag->letter)
        g_string_append_printf(parser->letters, "%c%s", flag->letter, flag->argument ? ":" : "");
}

static bool refuse(const struct parser *parser, int result, const char *word, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (result == ':')
        return fail(error, EINVAL, "%s needs a value; see --help", word);
    if (result == OPERAND)
        return fail(error, EINVAL,
                    "unexpected \"%s\": put -- before a command to trace, and quotes around a glob",
                    word);
    for (guint i = 0; i < parser->options->len; i++)
        g_ptr_array_add(
            names, g_strconcat("--", g_array_index(parser->options, struct option, i).name, NULL));
    g_autofree char *hint =
        strlen(word) > 2 ? suggest_name(word, names, "see --help") : g_strdup("; see --help");
    return fail(error, EINVAL, "unknown option %s%s", word, hint);
}

static bool take(const struct parser *parser, int result, char **argv, int word, GError **error)
{
    for (guint i = 0; i < parser->known->len; i++) {
        const struct known_flag *known = &g_array_index(parser->known, struct known_flag, i);

        if (g_array_index(parser->options, struct option, i).val != result)
            continue;
        /* getopt takes an optional argument only after "=". */
        const bool takes_next =
            is_optional(known->flag) && !optarg && argv[optind] && argv[optind][0] != '-';
        return known->flag->take(known->target, known->flag, takes_next ? argv[optind++] : optarg,
                                 error);
    }
    return refuse(parser, result, argv[word], error);
}

bool flags_parse(const struct flag_group *groups, size_t count, char **argv, GPtrArray *operands,
                 char ***command, GError **error)
{
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(struct known_flag));
    g_autoptr(GArray) options = g_array_new(true, true, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new("-:");
    struct parser parser = {known, options, letters};
    const int argc = (int)g_strv_length(argv);

    for (size_t i = 0; i < count; i++)
        for (const struct flag *flag = groups[i].flags; flag->name; flag++)
            add_flag(&parser, flag, groups[i].target);
    optind = 0;
    for (int word = 1, result;
         (result = getopt_long(argc, argv, letters->str,
                               (const struct option *)(void *)options->data, NULL)) != -1;
         word = optind) {
        if (result == OPERAND && operands)
            g_ptr_array_add(operands, optarg);
        else if (!take(&parser, result, argv, word, error))
            return false;
    }
    *command = optind < argc ? argv + optind : NULL;
    return true;
}

void flags_explain_some(const struct flag *flags, const char *const *names)
{
    for (; flags->name; flags++) {
        g_autofree char *letter =
            flags->letter ? g_strdup_printf("-%c,", flags->letter) : g_strdup("");
        g_autofree char *form = g_strdup_printf("  %3s --%s %s", letter, flags->name,
                                                flags->argument ? flags->argument : "");

        if (flags->help && (!names || g_strv_contains(names, flags->name)))
            printf("%-*s %s\n", HELP_COLUMN, form, flags->help);
    }
}

void flags_explain(const struct flag *flags)
{
    flags_explain_some(flags, NULL);
}

static bool refuse_text(const char *key, GError **error)
{
    return fail(error, EINVAL, "the value for %s is not UTF-8, as a configuration must be", key);
}

bool config_set(json_t *object, const char *key, json_t *value, GError **error)
{
    return json_object_set_new(object, key, value) == 0 || refuse_text(key, error);
}

bool config_append(json_t *object, const char *key, json_t *value, GError **error)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_array_append_new(json_object_get(object, key), value) == 0 ||
           refuse_text(key, error);
}
