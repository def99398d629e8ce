#include "formats/print_format.h"

bool conversion_next(const char *text, struct conversion *conversion)
{
    const char *at = strchr(text, '%');

    if (!at)
        return false;
    *conversion =
        (struct conversion){.start = at, .flags_size = strspn(at + 1, "-+ #0123456789.*")};
    for (at++; at <= conversion->start + conversion->flags_size; at++)
        conversion->stars += *at == '*';
    for (size_t i = 0; i < 2 && *at && strchr("hlLzZt", *at); i++)
        conversion->length[i] = *at++;
    if (!*at)
        return false;
    conversion->type = *at++;
    if (conversion->type == 'p' && g_ascii_isalnum(*at))
        conversion->pointer_kind = *at;
    while (conversion->type == 'p' && g_ascii_isalnum(*at))
        at++;
    conversion->end = at;
    return true;
}

/* Returns the comma that ends the C expression at `at`, or the end of the text. */
static const char *end_of_argument(const char *at)
{
    char quote = '\0';

    for (int depth = 0; *at && (quote || depth || *at != ','); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? '\0' : *at);
        else if (!quote)
            depth += (strchr("({[", *at) != NULL) - (strchr(")}]", *at) != NULL);
    }
    return at;
}

/* The field that `argument` is, but for casts and parentheses. */
static struct field *field_passed(const char *argument, const GArray *fields)
{
    const char *record = strstr(argument, "REC->");

    if (!record || strcspn(argument, "+-&|<>?!~,") < (size_t)(record - argument) ||
        !strchr("(R", argument[strspn(argument, " ")]))
        return NULL;
    const char *name = record + strlen("REC->");
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    g_autofree char *copy = g_strndup(name, length);
    return name[length + strspn(name + length, ") \n")] ? NULL : fields_find(fields, copy);
}

static enum shown_as meaning_of(const struct conversion *conversion)
{
    if (conversion->type != 'p')
        return conversion->type == 's' ? SHOWN_AS_STRING : SHOWN_PLAINLY;
    if (!conversion->pointer_kind || strchr("Kx", conversion->pointer_kind))
        return SHOWN_AS_POINTER;
    if (strchr("sSfFB", conversion->pointer_kind))
        return SHOWN_AS_SYMBOL;
    return conversion->pointer_kind == 'I' ? SHOWN_AS_IP_ADDRESS : SHOWN_PLAINLY;
}

void print_format_annotate(const char *print_format, GArray *fields)
{
    const char *comma = end_of_argument(print_format);
    g_autofree char *literal = g_strndup(print_format, (gsize)(comma - print_format));
    struct conversion conversion = {.end = literal};

    while (*comma && conversion_next(conversion.end, &conversion)) {
        const char *start = comma;

        for (int taken = 0; conversion.type != '%' && taken <= conversion.stars && *comma;
             taken++) {
            start = comma + 1;
            comma = end_of_argument(start);
        }
        g_autofree char *argument = g_strndup(start, (gsize)(comma - start));
        struct field *field = field_passed(argument, fields);
        if (field && field->shown_as != SHOWN_AS_SYMBOL && meaning_of(&conversion) != SHOWN_PLAINLY)
            field->shown_as = meaning_of(&conversion);
    }
}
