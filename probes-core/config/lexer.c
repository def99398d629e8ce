#include "config/lexer.h"

#include "lib/error.h"

/* Text that is copied from a web page is often indented with these. */
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *end_of(const GString *text)
{
    return text->str + text->len;
}

static const char *end_of_line(const char *at)
{
    return at + strcspn(at, "\r\n");
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at))
            at++;
        else if (*at == '#')
            at = end_of_line(at);
        else if (strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
            at += strlen(NO_BREAK_SPACE);
        else
            return at;
    }
}

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || (character && strchr("_.+-", character));
}

static bool ends_line(char character)
{
    return !character || character == '\r' || character == '\n';
}

static enum token_kind scan_string(const char **at)
{
    const char quote = *(*at)++;

    for (; **at != quote; ++*at) {
        *at += **at == '\\';
        if (ends_line(**at))
            return TOKEN_UNCLOSED_STRING;
    }
    ++*at;
    return TOKEN_STRING;
}

static enum token_kind punctuation(char character)
{
    switch (character) {
    case '{':
    case '<':
        return TOKEN_OPEN;
    case '}':
    case '>':
        return TOKEN_CLOSE;
    case '[':
        return TOKEN_OPEN_LIST;
    case ']':
        return TOKEN_CLOSE_LIST;
    case ':':
        return TOKEN_COLON;
    case ',':
        return TOKEN_COMMA;
    case ';':
        return TOKEN_SEMICOLON;
    default:
        return TOKEN_STRAY;
    }
}

/* To the end of a comment that begins with a slash and a star, or else of the text. */
static const char *end_of_block(const char *at)
{
    for (at += 2; *at; at++)
        if (at[0] == '*' && at[1] == '/')
            return at + 2;
    return at;
}

void lexer_advance(struct lexer *lexer)
{
    const char *at = lexer->start = skip_blanks(lexer->start + lexer->length);

    if (at == end_of(lexer->text)) {
        lexer->kind = TOKEN_END;
    } else if (*at == '"' || *at == '\'') {
        lexer->kind = scan_string(&at);
    } else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
        lexer->kind = TOKEN_C_COMMENT;
        at = at[1] == '/' ? end_of_line(at) : end_of_block(at);
    } else if (is_in_word(*at)) {
        lexer->kind = TOKEN_WORD;
        while (is_in_word(*at))
            at++;
    } else {
        lexer->kind = punctuation(*at++);
    }
    lexer->length = (size_t)(at - lexer->start);
}

struct lexer lexer_new(const GString *text)
{
    struct lexer lexer = {.text = text, .start = text->str};

    lexer_advance(&lexer);
    return lexer;
}

bool lexer_accept(struct lexer *lexer, enum token_kind kind)
{
    if (lexer->kind != kind)
        return false;
    lexer_advance(lexer);
    return true;
}

struct position position_of(const GString *text, const char *at)
{
    struct position position = {1, 1};

    for (const char *byte = text->str; byte < at; byte++) {
        const bool continues_character = (*byte & 0xc0) == 0x80;

        if (*byte == '\n' || (*byte == '\r' && byte[1] != '\n'))
            position = (struct position){position.line + 1, 1};
        else
            position.column += !continues_character;
    }
    return position;
}

bool refuse_at(const GString *text, const char *at, GError **error, const char *format, ...)
{
    const struct position position = position_of(text, at);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, EINVAL, "%u:%u: %s", position.line, position.column, reason);
}
