#include "config/json_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_FILE = 4 << 20
};

static bool read_text(const char *path, GString *text, GError **error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

    if (!file)
        return fail(error, STATUS_BAD_USAGE, "cannot read %s: %s", path, g_strerror(errno));
    g_string_set_size(text, LARGEST_FILE + 1);
    g_string_truncate(text, fread(text->str, 1, text->len, file));
    const int cause = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (cause)
        return fail(error, STATUS_BAD_USAGE, "cannot read %s: %s", path, g_strerror(cause));
    if (text->len > LARGEST_FILE)
        return fail(error, STATUS_BAD_USAGE, "%s is over the 4 MiB limit of a configuration", path);
    return true;
}

/* The parser names the token that it stopped at; this names the habit that put it there. */
static const char *likely_cause(const GString *text, size_t stop)
{
    if (stop == 0 || stop > text->len)
        return "";
    const char last = text->str[stop - 1];
    g_autofree char *before = g_strchomp(g_strndup(text->str, stop - 1));

    if (last == '/' || last == '#')
        return " (JSON has no comments)";
    if (last == '\'' || g_str_has_suffix(before, "\xe2\x80"))
        return " (JSON strings take straight double quotes)";
    if ((last == '}' || last == ']') && g_str_has_suffix(before, ","))
        return " (remove the trailing comma before it)";
    return "";
}

json_t *json_file_load(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    json_error_t problem;

    if (!read_text(path, text, error))
        return NULL;
    if (memchr(text->str, '\0', MIN(text->len, 4))) {
        fail(error, STATUS_BAD_USAGE, "%s:1:1: this is UTF-16 or binary; save it as UTF-8", name);
        return NULL;
    }
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    json_t *json = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &problem);
    if (!json)
        fail(error, STATUS_BAD_USAGE, "%s:%d:%d: not valid JSON: %s%s", name, problem.line,
             problem.column, problem.text, likely_cause(text, (size_t)problem.position));
    return json;
}
