#include "tools/common/probe_flag.h"

#include "lib/probe_name.h"

/* Paths, functions and arguments may all hold colons, so the path is the shortest part that names a
 * file. If none does, it is a library's name, or a mistake to be reported. */
static const char *find_end_of_path(const char *text)
{
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
        g_autofree char *path = g_strndup(text, (gsize)(colon - text));

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return colon;
    }
    return strchr(text, ':');
}

/* As against a further word of a name such as "operator new" or "<T as Trait>::run". */
static bool is_argument(const char *word)
{
    return g_regex_match_simple("^(\\w+=[^=]|[%$@\\\\]|[+-]u?\\d)", word, 0, 0);
}

json_t *probe_flag_parse(const char *text, bool has_path, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    const char *colon = has_path ? find_end_of_path(stripped) : NULL;

    if (has_path && !colon) {
        fail(error, EINVAL, "-u takes PATH:FUNCTION, as in /bin/bash:readline or libc:malloc");
        return NULL;
    }
    g_autofree char *path = colon ? g_strndup(stripped, (gsize)(colon - stripped)) : NULL;
    g_auto(GStrv) words = g_strsplit(colon ? colon + 1 : stripped, " ", -1);
    g_autoptr(GString) function = g_string_new(*words);
    g_autoptr(GString) at_entry = g_string_new(NULL);
    g_autoptr(GString) at_return = g_string_new(NULL);

    for (char **word = words + (*words != NULL); *word; word++) {
        const bool is_name = has_path && !at_entry->len && !at_return->len && !is_argument(*word);

        if (**word)
            g_string_append_printf(is_name                    ? function
                                   : strstr(*word, "$retval") ? at_return
                                                              : at_entry,
                                   " %s", *word);
    }
    json_t *probe = json_pack("{ss*ssss*ss*}", "path", path, "probe", function->str, "arguments",
                              at_entry->len ? at_entry->str + 1 : NULL, "return_arguments",
                              at_return->len ? at_return->str + 1 : NULL);
    if (!probe)
        fail(error, EINVAL, "a probe must be given in UTF-8");
    return probe;
}

static char *event_of(const json_t *probe)
{
    return probe_event_name(json_string_value(json_object_get(probe, "probe")), false);
}

json_t *probe_flag_event(const json_t *probe, const json_t *earlier)
{
    g_autofree char *event = event_of(probe);
    unsigned ordinal = 1;

    for (size_t i = 0; i < json_array_size(earlier); i++) {
        g_autofree char *other = event_of(json_array_get(earlier, i));

        ordinal += strcmp(event, other) == 0;
    }
    return ordinal > 1 ? json_sprintf("probesd_*/%s_%u", event, ordinal)
                       : json_sprintf("probesd_*/%s", event);
}
