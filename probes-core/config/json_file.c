#include "config/json_file.h"

#include "config/lexer.h"

/* The parser names the token that it stopped at; this names the habit that put it there. `read` is
 * what it had read by then. */
static const char *likely_cause(const char *read, const json_error_t *problem)
{
    const size_t length = strlen(read);

    if (json_error_code(problem) == json_error_invalid_utf8)
        return " (save it as UTF-8)";
    if (json_error_code(problem) == json_error_premature_end_of_input || length == 0)
        return " (a bracket or a quote is not closed)";
    const char last = read[length - 1];
    g_autofree char *before = g_strchomp(g_strndup(read, length - 1));

    if (last == '/' || last == '#')
        return " (JSON has no comments)";
    if (last == '\'' || (g_str_has_suffix(before, "\xe2\x80") && (last & 0xf8) == 0x98))
        return " (JSON strings take straight double quotes)";
    if (last & 0x80)
        return " (a character that is not ASCII, such as a no-break space, is outside a string)";
    if ((last == '}' || last == ']') && g_str_has_suffix(before, ","))
        return " (remove the trailing comma before it)";
    if (g_str_has_prefix(problem->text, "string or '}' expected") && g_ascii_isalpha(last))
        return " (JSON keys take double quotes; the text form has no outer braces)";
    if (g_str_has_prefix(problem->text, "'}' expected") ||
        g_str_has_prefix(problem->text, "']' expected"))
        return " (is a comma missing before it?)";
    return "";
}

json_t *json_text_parse(const GString *text, GError **error)
{
    json_error_t problem;
    json_t *json = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &problem);

    if (json)
        return json;
    const size_t stop = MIN((size_t)problem.position, text->len);
    g_autofree char *read = g_strndup(text->str, stop);
    const char *last = g_utf8_find_prev_char(text->str, text->str + stop);
    refuse_at(text, last ? last : text->str, error, "not valid JSON: %s%s", problem.text,
              likely_cause(read, &problem));
    return NULL;
}
