#include "formats/print_format.h"

#include "formats/conversion.h"
#include "formats/name_tables.h"

/* Each is several times what the largest of the kernel's formats takes. */
enum {
    MAX_PRINT_FORMAT_SIZE = 64 * 1024,
    MAX_STEPS = 100 * 1000,
};

static enum shown_as shown_by_pointer_kind(const struct conversion *conversion)
{
    const char kind = conversion->pointer_kind;

    if (!kind || strchr("Kx", kind))
        return SHOWN_AS_POINTER;
    if (strchr("sSfFB", kind))
        return SHOWN_AS_SYMBOL;
    if (kind == 'I' || kind == 'i')
        return memchr(conversion->start, 'S', (size_t)(conversion->end - conversion->start))
                   ? SHOWN_AS_SOCKET_ADDRESS
                   : SHOWN_AS_IP_ADDRESS;
    return kind == 'b'                  ? SHOWN_AS_CPU_MASK
           : kind == 'M' || kind == 'm' ? SHOWN_AS_MAC_ADDRESS
           : kind == 'a'                ? SHOWN_AS_HEXADECIMAL
                                        : SHOWN_INDIRECTLY;
}

static enum shown_as shown_by(const struct conversion *conversion, const struct token *argument)
{
    switch (conversion->type) {
    case 'd':
    case 'i':
        return SHOWN_AS_SIGNED;
    case 'u':
        return SHOWN_AS_UNSIGNED;
    case 'o':
        return SHOWN_AS_OCTAL;
    case 'x':
    case 'X':
        return SHOWN_AS_HEXADECIMAL;
    case 'c':
        return SHOWN_AS_CHARACTER;
    case 's':
        /* __get_bitmask and __get_cpumask. */
        return g_str_has_suffix(argument->text, "mask") ? SHOWN_AS_CPU_MASK : SHOWN_AS_STRING;
    case 'p':
        return shown_by_pointer_kind(conversion);
    default:
        return SHOWN_INDIRECTLY;
    }
}

/* The last word of `text` before `end`. */
static char *label_before(const char *text, const char *end)
{
    while (end > text && strchr("=: ", end[-1]))
        end--;
    const char *start = end;
    while (start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
        start--;
    return g_strndup(start, (size_t)(end - start));
}

static void read_argument(const struct format *format, const struct conversion *conversion,
                          const char *label, const struct token *tokens, KernelEnums *enums,
                          int64_t *steps_left)
{
    const bool may_have_names = conversion->type == 's' || conversion->type == 'c';
    struct print_argument argument;

    if (print_argument_init(&argument, format, tokens, may_have_names ? enums : NULL)) {
        struct field *field = print_argument_field(&argument);
        const struct tep_print_arg *tree =
            may_have_names && !field && *steps_left > 0 ? print_argument_parse(&argument) : NULL;

        if (field)
            field->shown_as = MAX(field->shown_as, shown_by(conversion, tokens));
        if (tree)
            name_tables_add(&(struct evaluator){&argument, steps_left}, tree, label);
    }
    print_argument_clear(&argument);
}

/* The kernel's own text shows these as letters before each event. Bit 1 has had two meanings. */
static void name_common_flags(const struct format *format)
{
    static const char *const names[] = {
        "irqs_off", NULL, "need_resched", "hardirq", "softirq", "preempt_resched", "nmi", "bh_off"};
    struct field *flags = fields_find(format->common_fields, "common_flags");
    Pftrace__NameTable *table = flags ? name_table_new(flags, UINT8_MAX, true) : NULL;

    for (size_t bit = 0; table && bit < G_N_ELEMENTS(names); bit++)
        if (names[bit])
            name_table_add(table, UINT64_C(1) << bit, names[bit]);
}

/* Moves to the next argument, if there is one. */
static bool advance(const struct token **argument, const GArray *tokens)
{
    while ((*argument)->kind != TOKEN_END)
        ++*argument;
    return *argument != &g_array_index(tokens, struct token, tokens->len - 1) && ++*argument;
}

void print_format_read(struct format *format, KernelEnums *enums)
{
    g_autofree char *text =
        g_strndup(format->print_format, MIN(strlen(format->print_format), MAX_PRINT_FORMAT_SIZE));
    g_autoptr(GStringChunk) storage = g_string_chunk_new(1024);
    g_autoptr(GArray) tokens = c_tokens_split(text, storage);
    const struct token *argument = &g_array_index(tokens, struct token, 0);
    struct conversion conversion = {.end = argument->kind == TOKEN_STRING ? argument->text : ""};
    int64_t steps_left = MAX_STEPS;

    name_common_flags(format);
    for (const char *rest = conversion.end; conversion_next(rest, &conversion);
         rest = conversion.end) {
        if (conversion.type == '%')
            continue;
        for (int taken = 0; taken <= conversion.stars; taken++)
            if (!advance(&argument, tokens))
                return;
        g_autofree char *label = label_before(rest, conversion.start);
        read_argument(format, &conversion, label, argument, enums, &steps_left);
    }
}
