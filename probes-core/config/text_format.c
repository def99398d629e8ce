#include "config/text_format.h"

#include "config/lexer.h"

#include <math.h>

#define UNQUOTED_NAME "put quotes around a name with / or * in it"

enum {
    LONGEST_QUOTATION = 40
};

struct parser {
    struct lexer lexer;
    GError **error;
};

static bool parse_fields(struct parser *parser, json_t *message, const char *opening);

static bool refuse_here(const struct parser *parser, const char *at, const char *reason)
{
    return refuse_at(parser->lexer.text, at, parser->error, "%s", reason);
}

/* Names the habit that put the token there, where it is a known one. */
static const char *likely_cause(const struct lexer *lexer)
{
    const gunichar character = g_utf8_get_char_validated(lexer->start, -1);

    if (lexer->kind == TOKEN_UNCLOSED_STRING)
        return "this string is not closed on its line";
    if (lexer->kind == TOKEN_C_COMMENT)
        return lexer->start > lexer->text->str && g_ascii_isalpha(lexer->start[-1]) &&
                       lexer->start[1] == '*'
                   ? UNQUOTED_NAME
                   : "comments in the text form begin with #";
    if (lexer->kind != TOKEN_STRAY)
        return NULL;
    if (character >= 0x2018 && character <= 0x201f)
        return "strings take straight quotes";
    if (character == '=')
        return "a colon goes between a key and its value, not =";
    if (character == '/' || character == '*')
        return UNQUOTED_NAME;
    if (character == '`')
        return "remove the Markdown fence around the configuration";
    if (!g_unichar_validate(character))
        return "this is not UTF-8; save it as UTF-8, if it is text";
    if (g_unichar_iscntrl(character))
        return "this is a control character; a binary configuration is not read";
    return NULL;
}

static bool refuse_token(const struct parser *parser, const char *expected)
{
    const struct lexer *lexer = &parser->lexer;
    const char *cause = likely_cause(lexer);

    if (cause)
        return refuse_here(parser, lexer->start, cause);
    if (lexer->kind == TOKEN_END)
        return refuse_at(lexer->text, lexer->start, parser->error,
                         "expected %s, but the text ends here", expected);
    if (lexer->kind == TOKEN_STRAY && (guchar)*lexer->start > 0x7f)
        return refuse_at(lexer->text, lexer->start, parser->error,
                         "expected %s, not the character U+%04X", expected,
                         g_utf8_get_char(lexer->start));
    return refuse_at(lexer->text, lexer->start, parser->error, "expected %s, not %.*s", expected,
                     (int)MIN(lexer->length, LONGEST_QUOTATION), lexer->start);
}

/* Returns how many digits there were, `most` at most. */
static int read_digits(const char **at, int base, int most, gunichar *number)
{
    int count = 0;

    *number = 0;
    for (int digit; count < most && (digit = g_ascii_xdigit_value(**at)) >= 0 && digit < base;
         count++, ++*at)
        *number = *number * (gunichar)base + (gunichar)digit;
    return count;
}

/* `at` is just after the backslash. */
static bool append_escape(GString *string, const char **at)
{
    static const char letters[] = "abfnrtv\\'\"?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char kind = g_ascii_isdigit(**at) ? '0' : *(*at)++;
    const char *letter = strchr(letters, kind);
    gunichar number;

    if (letter) {
        g_string_append_c(string, meanings[letter - letters]);
    } else if (kind == 'u' || kind == 'U') {
        const int width = kind == 'u' ? 4 : 8;

        if (read_digits(at, 16, width, &number) != width || !g_unichar_validate(number))
            return false;
        g_string_append_unichar(string, number);
    } else {
        if (!(kind == '0' ? read_digits(at, 8, 3, &number)
                          : kind == 'x' && read_digits(at, 16, 2, &number)) ||
            number > G_MAXUINT8)
            return false;
        g_string_append_c(string, (char)number);
    }
    return true;
}

/* Strings that follow each other are one. */
static json_t *parse_string(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    g_autoptr(GString) string = g_string_new(NULL);

    for (; lexer->kind == TOKEN_STRING; lexer_advance(lexer)) {
        const char *invalid;

        if (!g_utf8_validate_len(lexer->start, lexer->length, &invalid)) {
            refuse_here(parser, invalid, "this character is not UTF-8; save the file as UTF-8");
            return NULL;
        }
        for (const char *at = lexer->start + 1; at < lexer->start + lexer->length - 1;) {
            const char *character = at++;

            if (*character != '\\') {
                g_string_append_c(string, *character);
            } else if (!append_escape(string, &at)) {
                refuse_here(parser, character,
                            "this is no valid escape; write \\\\ for a backslash");
                return NULL;
            }
        }
    }
    if (g_utf8_validate_len(string->str, string->len, NULL))
        return json_string(string->str);
    /* Escapes can spell what JSON has no string for. No option takes this, so validation refuses
     * it by its key. */
    return json_pack("{sI}", "bytes that are not text", (json_int_t)string->len);
}

/* As in Perfetto, a leading zero does not make a number octal. */
static json_t *number_from(const char *word)
{
    const char *digits = word + (*word == '-' || *word == '+');
    const bool is_hex = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    gint64 integer;
    char *end;

    if (is_hex ? g_ascii_isxdigit(digits[2]) &&
                     g_ascii_string_to_signed(digits + 2, 16, 0, G_MAXINT64, &integer, NULL)
               : g_ascii_string_to_signed(word, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        return json_integer(is_hex && *word == '-' ? -integer : integer);
    const double real = g_ascii_strtod(word, &end);
    const bool is_whole_word = !*end || (g_ascii_tolower(*end) == 'f' && !end[1]);
    return !is_hex && end != word && is_whole_word && isfinite(real) ? json_real(real) : NULL;
}

/* A word that is nothing else becomes a string, so that validation says what its key takes. */
static json_t *parse_word(struct lexer *lexer)
{
    g_autofree char *word = g_strndup(lexer->start, lexer->length);
    json_t *number = number_from(word);

    lexer_advance(lexer);
    if (g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "false") == 0)
        return json_boolean(g_ascii_tolower(*word) == 't');
    return number ? number : json_string(word);
}

static json_t *parse_value(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const char *opening = lexer->start;

    if (lexer->kind == TOKEN_STRING)
        return parse_string(parser);
    if (lexer->kind == TOKEN_WORD)
        return parse_word(lexer);
    if (!lexer_accept(lexer, TOKEN_OPEN)) {
        refuse_token(parser, "a value");
        return NULL;
    }
    g_autoptr(json_t) message = json_object();
    return parse_fields(parser, message, opening) ? g_steal_pointer(&message) : NULL;
}

/* Makes a list of whatever the key has so far. */
static json_t *list_of(json_t *message, const char *key)
{
    json_t *earlier = json_object_get(message, key);

    if (!json_is_array(earlier))
        json_object_set_new(message, key, json_pack("[O*]", earlier));
    return json_object_get(message, key);
}

static bool parse_list(struct parser *parser, json_t *list)
{
    struct lexer *lexer = &parser->lexer;

    while (!lexer_accept(lexer, TOKEN_CLOSE_LIST)) {
        if (json_array_append_new(list, parse_value(parser)) != 0)
            return false;
        if (!lexer_accept(lexer, TOKEN_COMMA) && lexer->kind != TOKEN_CLOSE_LIST)
            return refuse_token(parser, "a comma or ]");
    }
    return true;
}

static bool is_key(const struct lexer *lexer)
{
    return lexer->kind == TOKEN_WORD && (g_ascii_isalpha(*lexer->start) || *lexer->start == '_');
}

static bool parse_field(struct parser *parser, json_t *message)
{
    struct lexer *lexer = &parser->lexer;

    if (lexer->kind == TOKEN_OPEN_LIST)
        return refuse_here(parser, lexer->start, "extensions, as in [name], are not supported");
    if (!is_key(lexer))
        return refuse_token(parser, "a key");
    g_autofree char *key = g_strndup(lexer->start, lexer->length);
    lexer_advance(lexer);
    /* Perfetto does without the colon before any value. */
    lexer_accept(lexer, TOKEN_COLON);
    if (lexer_accept(lexer, TOKEN_OPEN_LIST))
        return parse_list(parser, list_of(message, key));

    const char *start = lexer->start;
    g_autoptr(json_t) value = parse_value(parser);
    if (!value)
        return false;
    if (lexer->kind == TOKEN_COLON && g_ascii_isalpha(*start))
        return refuse_at(lexer->text, start, parser->error,
                         "expected a value for %.*s; a name with a colon in it takes quotes",
                         LONGEST_QUOTATION, key);
    if (lexer->kind == TOKEN_OPEN && g_ascii_isalpha(*start))
        return refuse_at(lexer->text, start, parser->error, "expected a value for %.*s",
                         LONGEST_QUOTATION, key);
    return (json_object_get(message, key) ? json_array_append(list_of(message, key), value)
                                          : json_object_set(message, key, value)) == 0;
}

/* `opening` is the message's bracket, or NULL for the whole text. */
static bool parse_fields(struct parser *parser, json_t *message, const char *opening)
{
    struct lexer *lexer = &parser->lexer;

    while (lexer->kind != TOKEN_END && lexer->kind != TOKEN_CLOSE) {
        if (!parse_field(parser, message))
            return false;
        if (!lexer_accept(lexer, TOKEN_COMMA))
            lexer_accept(lexer, TOKEN_SEMICOLON);
    }
    if (!opening)
        return lexer->kind == TOKEN_END ||
               refuse_here(parser, lexer->start, "this bracket closes nothing");
    if (lexer->kind == TOKEN_END)
        return refuse_here(parser, opening, "this bracket is never closed");
    const char *closing = *opening == '{' ? "}" : ">";
    return *lexer->start == *closing ? lexer_accept(lexer, TOKEN_CLOSE)
                                     : refuse_token(parser, closing);
}

json_t *text_format_parse(const GString *text, GError **error)
{
    struct parser parser = {lexer_new(text), error};
    g_autoptr(json_t) message = json_object();

    return parse_fields(&parser, message, NULL) ? g_steal_pointer(&message) : NULL;
}
