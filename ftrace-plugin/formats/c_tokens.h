/* The tokens of the C text in a print fmt. */
#ifndef PROBESD_FTRACE_FORMATS_C_TOKENS_H
#define PROBESD_FTRACE_FORMATS_C_TOKENS_H

#include <glib.h>

enum token_kind {
    TOKEN_END, /* of an argument */
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_CHARACTER,
    TOKEN_STRING,
    TOKEN_OPERATOR,
};

struct token {
    enum token_kind kind;
    const char *text; /* without quotes; strings that follow each other are joined */
};

/* Each comma outside brackets becomes a TOKEN_END, and one more comes last. The texts are kept in
 * `storage`. */
GArray *c_tokens_split(const char *text, GStringChunk *storage);

#endif
