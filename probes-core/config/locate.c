#include "config/locate.h"

#include "config/lexer.h"
#include "config/validate.h"

#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-$"

static void skip_value(struct lexer *lexer)
{
    int depth = 0;

    do {
        depth += lexer->kind == TOKEN_OPEN || lexer->kind == TOKEN_OPEN_LIST;
        depth -= lexer->kind == TOKEN_CLOSE || lexer->kind == TOKEN_CLOSE_LIST;
        lexer_advance(lexer);
    } while (lexer->kind != TOKEN_END && (depth > 0 || lexer->kind == TOKEN_STRING));
    if (!lexer_accept(lexer, TOKEN_COMMA))
        lexer_accept(lexer, TOKEN_SEMICOLON);
}

static bool is_at_key(const struct lexer *lexer, const char *key)
{
    const size_t quote = lexer->kind == TOKEN_STRING;
    g_autofree char *given = g_strndup(lexer->start + quote, lexer->length - 2 * quote);

    return strcmp(given, key) == 0 || is_camel_case_of(given, key);
}

/* From inside a message, moves to the key's value with this index, or to its first if `index` is
 * negative. Returns the place to show for it, or NULL. */
static const char *find(struct lexer *lexer, const char *key, gint64 index)
{
    while (lexer->kind == TOKEN_WORD || lexer->kind == TOKEN_STRING) {
        const char *key_place = lexer->start;
        const bool matches = is_at_key(lexer, key);

        lexer_advance(lexer);
        lexer_accept(lexer, TOKEN_COLON);
        if (matches && index >= 0 && lexer_accept(lexer, TOKEN_OPEN_LIST)) {
            for (; lexer->kind != TOKEN_CLOSE_LIST && lexer->kind != TOKEN_END; skip_value(lexer))
                if (index-- == 0)
                    return lexer->start;
        } else if (matches && index-- <= 0) {
            return key_place;
        }
        skip_value(lexer);
    }
    return NULL;
}

/* Follows a path such as "buffers[1].size_kb", and leaves the lexer inside its last object. */
static bool follow(struct lexer *lexer, const char *path, const char **place)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);

    for (char **step = steps; *step; step++) {
        char *index = *step;
        const char *key = strsep(&index, "[");
        const char *found = find(lexer, key, index ? g_ascii_strtoll(index, NULL, 10) : -1);

        *place = found ? found : *place;
        if (!found || !lexer_accept(lexer, TOKEN_OPEN))
            return false;
    }
    return true;
}

const char *locate_refusal(const GString *text, const char *refusal)
{
    const size_t length = strspn(refusal, KEY_CHARACTERS ".[]");
    const bool has_path = g_str_has_prefix(refusal + length, ": ");
    g_autofree char *path = g_strndup(refusal, has_path ? length : 0);
    const char *reason = has_path ? refusal + length + strlen(": ") : refusal;
    struct lexer lexer = lexer_new(text);
    const char *place = NULL;

    lexer_accept(&lexer, TOKEN_OPEN);
    if (!follow(&lexer, path, &place) || !g_str_has_prefix(reason, UNKNOWN_KEY))
        return place;
    const char *name = reason + strlen(UNKNOWN_KEY);
    g_autofree char *key = g_strndup(name, strcspn(name, "\""));
    const char *found = find(&lexer, key, -1);
    return found ? found : place;
}

const char *locate_refused_value(const GString *text, const char *refusal)
{
    const char *quote = strchr(refusal, '"');
    const char *place = NULL;
    unsigned count = 0;

    if (!quote || !g_ascii_isalpha(*refusal) || refusal[strspn(refusal, KEY_CHARACTERS ".")] != ':')
        return NULL;
    const size_t length = strcspn(quote + 1, "\"");
    for (struct lexer lexer = lexer_new(text); lexer.kind != TOKEN_END;) {
        const char *token = lexer.start;
        const bool matches = lexer.kind == TOKEN_STRING && lexer.length == length + 2 &&
                             memcmp(token + 1, quote + 1, length) == 0;

        lexer_advance(&lexer);
        if (matches && lexer.kind != TOKEN_COLON) {
            place = token;
            count++;
        }
    }
    return count == 1 ? place : NULL;
}
