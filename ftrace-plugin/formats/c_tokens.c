#include "formats/c_tokens.h"

#define SPACES " \t\r\n"

/* Appends what is quoted at `at`, and returns what follows it. */
static const char *take_quoted(const char *at, GString *text)
{
    const char quote = *at++;

    for (; *at && *at != quote; at++) {
        const gboolean is_escaped = *at == '\\' && at[1];

        at += is_escaped;
        g_string_append_c(text, (char)(is_escaped && strchr("nt", *at) ? ' ' : *at));
    }
    return *at ? at + 1 : at;
}

static size_t operator_length(const char *at)
{
    const gboolean is_doubled = at[1] == *at && strchr("<>&|=", *at);

    return is_doubled || (at[1] == '=' && strchr("<>!", *at)) || strncmp(at, "->", 2) == 0 ? 2 : 1;
}

static const char *take_token(const char *at, enum token_kind *kind, GString *text)
{
    size_t word_length = 0;

    while (g_ascii_isalnum(at[word_length]) || at[word_length] == '_')
        word_length++;
    *kind = *at == '"'             ? TOKEN_STRING
            : *at == '\''          ? TOKEN_CHARACTER
            : g_ascii_isdigit(*at) ? TOKEN_NUMBER
            : word_length          ? TOKEN_WORD
                                   : TOKEN_OPERATOR;
    if (*kind == TOKEN_CHARACTER)
        return take_quoted(at, text);
    if (*kind == TOKEN_STRING) {
        while (*at == '"') {
            at = take_quoted(at, text);
            at += strspn(at, SPACES);
        }
        return at;
    }
    g_string_append_len(text, at, (gssize)(word_length ? word_length : operator_length(at)));
    return at + text->len;
}

GArray *c_tokens_split(const char *text, GStringChunk *storage)
{
    static const struct token end = {TOKEN_END, ""};
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(struct token));
    g_autoptr(GString) scratch = g_string_new(NULL);
    int depth = 0;

    while (*(text += strspn(text, SPACES))) {
        const char first = *text;
        struct token token;

        text = take_token(text, &token.kind, g_string_truncate(scratch, 0));
        token.text = g_string_chunk_insert(storage, scratch->str);
        depth += (strchr("({[", first) != NULL) - (strchr(")}]", first) != NULL);
        g_array_append_vals(tokens, first == ',' && depth == 0 ? &end : &token, 1);
    }
    return g_array_append_val(tokens, end);
}
