/* libtraceevent trusts its input: it crashes on a missing field, a division by zero or deep
 * nesting, takes an unknown enum for 0, and gives up a whole format for one unknown function. It
 * also forgets parentheses, and so misreads a & (b | c) and chains of conditionals. So it gets a
 * checked copy of each argument, in which enums are resolved, what cannot be known is one atom, and
 * every group is a cast, which it does keep. */
#include "formats/print_argument.h"

#include <inttypes.h>

#define GROUP "(u64)("
#define FIELD_ATOM "field_"
#define STRING_ATOM "string_"
#define UNKNOWN_ATOM "unknown"

enum {
    MAX_DEPTH = 48,
    MAX_OPERATORS_IN_A_ROW = 64,
};

struct copier {
    struct print_argument *argument;
    KernelEnums *enums;
    const struct token *at;
    int depth;
    /* Since it was cleared, the copy has had nothing that the library cannot fold to a number. */
    bool is_foldable;
};

static bool copy_expression(struct copier *copier);

static bool is_operator(const struct token *token, const char *text)
{
    return token->kind == TOKEN_OPERATOR && strcmp(token->text, text) == 0;
}

static bool is_word(const struct token *token, const char *text)
{
    return token->kind == TOKEN_WORD && strcmp(token->text, text) == 0;
}

static bool take(struct copier *copier, const char *text)
{
    const bool is_next = is_operator(copier->at, text);

    copier->at += is_next;
    return is_next;
}

static bool emit(const struct copier *copier, const char *text)
{
    g_string_append(copier->argument->text, text);
    return true;
}

static bool emit_opaque(struct copier *copier, const char *atom)
{
    copier->is_foldable = false;
    return emit(copier, atom);
}

/* The library reads numbers as signed ones. */
static bool emit_number(const struct copier *copier, uint64_t number)
{
    g_string_append_printf(copier->argument->text,
                           number > INT64_MAX ? GROUP "~%" PRIu64 ")" : "%" PRIu64,
                           number > INT64_MAX ? ~number : number);
    return true;
}

static bool emit_string(struct copier *copier)
{
    emit_opaque(copier, STRING_ATOM);
    return emit_number(copier, (uint64_t)(copier->at++ - copier->argument->tokens));
}

static bool emit_field(struct copier *copier)
{
    const struct format *format = copier->argument->format;

    if (copier->at->kind != TOKEN_WORD)
        return false;
    const struct field *field = fields_find(format->fields, copier->at++->text);
    emit_opaque(copier, field ? FIELD_ATOM : UNKNOWN_ATOM);
    return !field || emit_number(copier, (uint64_t)(field - format_field(format, 0)));
}

/* Makes one operand of all that was copied since `start`. */
static bool group_from(const struct copier *copier, size_t start)
{
    GString *text = copier->argument->text;

    if (strchr(text->str + start, ' '))
        g_string_append_c(g_string_insert(text, (gssize)start, GROUP), ')');
    return true;
}

/* Passes the bracket that closes one that is open. */
static bool skip_to_close(struct copier *copier)
{
    for (int depth = 1; depth; copier->at++) {
        const char first = *copier->at->text;

        if (copier->at->kind == TOKEN_END)
            return false;
        if (copier->at->kind == TOKEN_OPERATOR)
            depth += (strchr("({[", first) != NULL) - (strchr(")}]", first) != NULL);
    }
    return true;
}

/* Passes a cast whose opening parenthesis has been taken, if this is one. */
static bool skip_cast(struct copier *copier)
{
    const struct token *end = copier->at;

    while (end->kind == TOKEN_WORD || (end > copier->at && is_operator(end, "*")))
        end++;
    if (end == copier->at || !is_operator(end, ")") || end[1].kind == TOKEN_END)
        return false;
    /* Before these, (NAME) may as well be an enum, and those are in capitals. */
    const bool is_type = !g_ascii_isupper(*copier->at->text);
    if (end[1].kind == TOKEN_OPERATOR &&
        (end[1].text[1] || !strchr(is_type ? "(~!-&" : "(~!", *end[1].text)))
        return false;
    copier->at = end + 1;
    return true;
}

/* Copies ", { VALUE, NAME }" after its brace. An entry whose value is unknown is left out, and
 * one without a name ends the table. */
static bool copy_entry(struct copier *copier, bool *has_ended)
{
    GString *text = copier->argument->text;
    const size_t start = text->len;

    copier->is_foldable = true;
    *has_ended |= is_operator(copier->at, "}");
    if (!*has_ended && !(emit(copier, ", {") && copy_expression(copier) && take(copier, ",")))
        return false;
    *has_ended |= copier->at->kind != TOKEN_STRING;
    if (*has_ended || !copier->is_foldable)
        g_string_truncate(text, start);
    else if (emit(copier, ", ") && emit_string(copier))
        emit(copier, "}");
    return skip_to_close(copier);
}

static bool copy_table(struct copier *copier, bool are_flags)
{
    GString *text = copier->argument->text;
    const size_t start = text->len;
    bool has_ended = false;

    emit(copier, are_flags ? "__print_flags(" : "__print_symbolic(");
    if (!copy_expression(copier))
        return false;
    if (are_flags) {
        if (!take(copier, ",") || copier->at->kind != TOKEN_STRING)
            return false;
        copier->at++;
        emit(copier, ", \"|\"");
    }
    const size_t entries = text->len;
    while (take(copier, ","))
        if (take(copier, "{") && !copy_entry(copier, &has_ended))
            return false;
    const bool is_empty = text->len == entries;
    if (is_empty)
        g_string_truncate(text, start);
    return emit_opaque(copier, is_empty ? UNKNOWN_ATOM : ")") && take(copier, ")");
}

static bool copy_call(struct copier *copier, const char *function)
{
    if (g_str_has_prefix(function, "__print_symbolic"))
        return copy_table(copier, false);
    if (g_str_has_prefix(function, "__print_flags"))
        return copy_table(copier, true);
    if (g_str_has_prefix(function, "__get_") && !g_str_has_suffix(function, "_len"))
        return emit_field(copier) && take(copier, ")");
    if (strcmp(function, "__builtin_expect") == 0)
        return copy_expression(copier) && skip_to_close(copier);
    /* What BUILD_BUG_ON_ZERO leaves in GENMASK. */
    if (strcmp(function, "sizeof") == 0 && is_word(copier->at, "struct") &&
        is_operator(copier->at + 1, "{"))
        return emit_number(copier, 0) && skip_to_close(copier);
    return emit_opaque(copier, UNKNOWN_ATOM) && skip_to_close(copier);
}

static bool copy_word(struct copier *copier)
{
    const char *word = copier->at++->text;
    uint64_t value;

    if (strcmp(word, "REC") == 0)
        return take(copier, "->") && emit_field(copier);
    if (take(copier, "("))
        return copy_call(copier, word);
    return kernel_enums_find(copier->enums, copier->argument->format->group, word, &value)
               ? emit_number(copier, value)
               : emit_opaque(copier, UNKNOWN_ATOM);
}

static bool copy_operand(struct copier *copier);

/* What follows an opening parenthesis. */
static bool copy_parenthesis(struct copier *copier)
{
    if (is_word(copier->at, "REC") && is_operator(copier->at + 1, ")")) {
        copier->at += 2;
        return take(copier, "->") && emit_field(copier);
    }
    if (is_operator(copier->at, "{"))
        return emit_opaque(copier, UNKNOWN_ATOM) && skip_to_close(copier);
    return skip_cast(copier) ? copy_operand(copier) : copy_expression(copier) && take(copier, ")");
}

static bool copy_primary(struct copier *copier)
{
    const struct token *token = copier->at;

    if (token->kind == TOKEN_WORD)
        return copy_word(copier);
    if (token->kind == TOKEN_STRING)
        return emit_string(copier);
    if (token->kind == TOKEN_NUMBER)
        return emit_number(copier, g_ascii_strtoull(copier->at++->text, NULL, 0));
    /* A character is a name where it is printed, and a number in a table. */
    if (token->kind == TOKEN_CHARACTER)
        return token > copier->argument->tokens &&
                       (is_operator(token - 1, "?") || is_operator(token - 1, ":"))
                   ? emit_string(copier)
                   : emit_number(copier, (guchar)*copier->at++->text);
    if (take(copier, "("))
        return copy_parenthesis(copier);
    if (take(copier, "&") || take(copier, "+"))
        return copy_operand(copier);
    if (!take(copier, "-") && !take(copier, "~") && !take(copier, "!"))
        return false;
    copier->is_foldable &= *token->text != '!';
    return emit(copier, GROUP) && emit(copier, token->text) && copy_operand(copier) &&
           emit(copier, ")");
}

static bool copy_operand(struct copier *copier)
{
    GString *text = copier->argument->text;
    const size_t start = text->len;
    bool ok = ++copier->depth <= MAX_DEPTH && copy_primary(copier);

    /* Elements and members. */
    while (ok && (take(copier, "[") || take(copier, ".") || take(copier, "->"))) {
        if (is_operator(copier->at - 1, "["))
            ok = skip_to_close(copier);
        else if ((ok = copier->at->kind == TOKEN_WORD))
            copier->at++;
        g_string_truncate(text, start);
        emit_opaque(copier, UNKNOWN_ATOM);
    }
    copier->depth--;
    return ok;
}

static bool take_binary_operator(struct copier *copier)
{
    static const char *const foldable[] = {"|",  "&",  "<<", ">>", "+",  "-",  "<", ">",
                                           "<=", ">=", "==", "!=", "&&", "||", NULL};
    const char *text = copier->at->text;

    if (copier->at->kind != TOKEN_OPERATOR ||
        (!g_strv_contains(foldable, text) && !strchr("*/%^", *text)))
        return false;
    copier->is_foldable &= g_strv_contains(foldable, text);
    g_string_append_printf(copier->argument->text, " %s ", copier->at++->text);
    return true;
}

static bool copy_expression(struct copier *copier)
{
    const size_t start = copier->argument->text->len;
    bool ok = ++copier->depth <= MAX_DEPTH && copy_operand(copier);

    for (int count = 0; ok && take_binary_operator(copier); count++)
        ok = count < MAX_OPERATORS_IN_A_ROW && copy_operand(copier);
    if (ok && take(copier, "?"))
        ok = group_from(copier, start) && emit_opaque(copier, " ? ") && copy_expression(copier) &&
             take(copier, ":") && emit(copier, " : ") && copy_expression(copier);
    copier->depth--;
    return ok && group_from(copier, start);
}

bool print_argument_init(struct print_argument *argument, const struct format *format,
                         const struct token *tokens, KernelEnums *enums)
{
    struct copier copier = {.argument = argument, .enums = enums, .at = tokens};

    *argument = (struct print_argument){format, tokens, g_string_new(NULL), NULL};
    return copy_expression(&copier) && copier.at->kind == TOKEN_END;
}

void print_argument_clear(struct print_argument *argument)
{
    g_string_free(argument->text, true);
    g_clear_pointer(&argument->parser, tep_free);
}

struct field *print_argument_field(const struct print_argument *argument)
{
    return atom_field(argument, argument->text->str);
}

const struct tep_print_arg *print_argument_parse(struct print_argument *argument)
{
    g_autofree char *file = g_strconcat("name: e\nID: 1\nformat:\n\n\nprint fmt: \"\", ",
                                        argument->text->str, "\n", NULL);
    struct tep_event *event;

    argument->parser = tep_alloc();
    return argument->parser &&
                   tep_parse_format(argument->parser, &event, file, strlen(file), "g") == 0
               ? event->print_fmt.args
               : NULL;
}

static bool atom_index(const char *atom, const char *prefix, uint64_t *index)
{
    return g_str_has_prefix(atom, prefix) && atom_number(atom + strlen(prefix), index);
}

struct field *atom_field(const struct print_argument *argument, const char *atom)
{
    uint64_t index;

    return atom_index(atom, FIELD_ATOM, &index) ? format_field(argument->format, (guint)index)
                                                : NULL;
}

const char *atom_string(const struct print_argument *argument, const char *atom)
{
    uint64_t index;

    return atom_index(atom, STRING_ATOM, &index) ? argument->tokens[index].text : NULL;
}

bool atom_number(const char *atom, uint64_t *number)
{
    char *end;

    *number = g_ascii_strtoull(atom, &end, 10);
    return end != atom && !*end;
}
