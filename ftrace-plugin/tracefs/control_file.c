#include "tracefs/control_file.h"

#include "lib/files.h"

#define STACK_TRIGGER "stacktrace"

static bool is_trigger(const char *file)
{
    return g_str_has_suffix(file, "/trigger");
}

static bool is_function_list(const char *file)
{
    return (g_str_has_prefix(file, "set_ftrace_") || g_str_has_prefix(file, "set_graph_")) &&
           !g_str_has_suffix(file, "_pid");
}

static char *between(const char *text, const char *opening, const char *closing)
{
    const char *start = strstr(text, opening) + strlen(opening);

    return g_strndup(start, strcspn(start, closing));
}

/* It reads "stacktrace:count=5 if ..." or "stacktrace:unlimited if ...". */
static char *stack_trigger_of(char **lines)
{
    for (; *lines; lines++) {
        if (!g_str_has_prefix(*lines, STACK_TRIGGER ":"))
            continue;
        GString *trigger = g_string_new(*lines);
        g_string_replace(trigger, STACK_TRIGGER ":count=", STACK_TRIGGER ":", 1);
        g_string_replace(trigger, STACK_TRIGGER ":unlimited", STACK_TRIGGER, 1);
        return g_string_free(trigger, false);
    }
    return g_strdup("");
}

/* A module's function reads "name [module]". Commands such as "name:traceoff:unlimited" are shown
 * in the list too, but outlast its replacement. */
static char *functions_of(const char *file, char **lines)
{
    const bool takes_modules = g_str_has_prefix(file, "set_ftrace_");
    GString *list = g_string_new(NULL);

    for (; *lines; lines++) {
        const char *line = *lines;
        g_autofree char *module = strstr(line, " [") ? between(line, " [", "]") : NULL;

        if (*line == '#' || (strchr(line, ':') && !strstr(line, ":mod:")))
            continue;
        g_string_append_printf(list, "%s%.*s", list->len ? " " : "", (int)strcspn(line, " "), line);
        if (module && takes_modules)
            g_string_append_printf(list, ":mod:%s", module);
    }
    return g_string_free(list, false);
}

char *control_file_value(const char *file, const char *shown)
{
    g_autofree char *text = g_strchomp(g_strdup(shown));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    if (is_trigger(file))
        return stack_trigger_of(lines);
    if (is_function_list(file))
        return functions_of(file, lines);
    if (strcmp(file, "trace_clock") == 0 && strchr(text, '['))
        return between(text, "[", "]");
    if (g_str_has_suffix(file, "buffer_size_kb") && strstr(text, "(expanded: "))
        return between(text, "(expanded: ", ")");
    /* A filter that was refused reads back with the reason. */
    if (g_str_has_suffix(file, "/filter") && strstr(text, "\nparse_error: "))
        return g_strdup(*lines);
    if (g_str_has_suffix(file, "/filter") && strcmp(text, "none") == 0)
        return g_strdup("0");
    if (g_str_has_suffix(file, "/enable"))
        return g_strndup(text, 1);
    return g_strdup(strcmp(text, "no pid") == 0 ? "" : text);
}

/* An event has at most one trigger of a kind, and truncating the file would remove the others. */
static bool replace_stack_trigger(int directory, const char *file, const char *line)
{
    g_autofree char *shown = file_read(directory, file);
    g_autofree char *present = shown ? control_file_value(file, shown) : NULL;

    return present && (!*present || file_append(directory, file, "!" STACK_TRIGGER "\n")) &&
           (*line == '\n' || file_append(directory, file, line));
}

bool control_file_write(int directory, const char *file, const char *value)
{
    /* Some lists judge a word only when they see its end. */
    g_autofree char *line = g_strconcat(value, "\n", NULL);

    return (is_trigger(file) ? replace_stack_trigger : file_write)(directory, file, line);
}
