/* Splits protobuf's text format into tokens. JSON has the same ones, so limits and places are
 * worked out once for both. */
#ifndef PROBESD_CONFIG_LEXER_H
#define PROBESD_CONFIG_LEXER_H

#include <glib.h>
#include <stdbool.h>

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,            /* a key, a number or the name of a value */
    TOKEN_STRING,          /* with its quotes and escapes */
    TOKEN_UNCLOSED_STRING, /* up to the end of its line */
    TOKEN_C_COMMENT,       /* which neither form has */
    TOKEN_OPEN,            /* { or < */
    TOKEN_CLOSE,
    TOKEN_OPEN_LIST,
    TOKEN_CLOSE_LIST,
    TOKEN_COLON,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
    TOKEN_STRAY, /* one byte that starts nothing */
};

struct lexer {
    const GString *text;
    /* The token in hand. */
    enum token_kind kind;
    const char *start;
    size_t length;
};

/* Both count from 1, and the column in characters. */
struct position {
    unsigned line;
    unsigned column;
};

/* Begins with the first token in hand. */
struct lexer lexer_new(const GString *text);
void lexer_advance(struct lexer *lexer);
/* Advances if the token is of this kind. */
bool lexer_accept(struct lexer *lexer, enum token_kind kind);

struct position position_of(const GString *text, const char *at);
/* Sets an error that begins "LINE:COLUMN: ", and returns false. */
bool refuse_at(const GString *text, const char *at, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

#endif
