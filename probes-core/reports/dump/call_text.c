#include "reports/dump/call_text.h"

#include "model/number_text.h"
#include "model/value_names.h"

static const char *find_string(const GString *strings, const char *name)
{
    for (size_t at = 0; strings && at < strings->len;) {
        const char *key = strings->str + at;
        const char *value = key + strlen(key) + 1;

        if (strcmp(key, name) == 0)
            return value;
        at = (size_t)(value - strings->str) + strlen(value) + 1;
    }
    return NULL;
}

static void add_quoted(GString *text, const char *string)
{
    g_string_append_c(text, '"');
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *string);
    }
    g_string_append_c(text, '"');
}

static void add_argument(GString *text, const struct call_parts *parts,
                         const struct trace_field_type *argument, uint64_t raw)
{
    const char *string =
        argument->kind == FIELD_KIND_POINTER ? find_string(parts->strings, argument->name) : NULL;
    char value[VALUE_TEXT_ROOM];

    g_string_append_c(g_string_append(text, argument->name), '=');
    if (string)
        add_quoted(text, string);
    else if (!raw &&
             !value_name(value, &(struct named_value){parts->facts, NULL, argument, 0}, NULL))
        g_string_append(text, argument->kind == FIELD_KIND_POINTER ? "NULL" : "0");
    else
        g_string_append(text,
                        value_text(value, parts->facts, argument, field_widen(argument, raw)));
}

static void add_arguments(GString *text, const struct call_parts *parts)
{
    const struct signature *signature = parts->signature;
    const struct syscall *call = parts->call;
    const size_t count = signature->has_arguments ? MIN(signature->count, call->argument_count)
                                                  : call->argument_count;
    char number[32];

    for (size_t i = 0; i < count; i++) {
        if (i)
            g_string_append(text, ", ");
        if (signature->has_arguments)
            add_argument(text, parts, &signature->arguments[i], call->arguments[i]);
        else
            g_string_append_len(text, number, put_hex(number, call->arguments[i]) - number);
    }
}

static void add_result(GString *text, const struct call_parts *parts)
{
    const uint32_t error = syscall_error(parts->call);
    const char *name = error ? facts_error_name(parts->facts, error) : NULL;
    char number[32];
    const char *end =
        error ? put_signed(number, parts->call->result)
              : put_field_number(number, &parts->signature->result, (uint64_t)parts->call->result);

    g_string_append_len(text, number, end - number);
    if (name)
        g_string_append(g_string_append_c(text, ' '), name);
}

void call_text_set(GString *text, const struct call_parts *parts)
{
    if (parts->signature->name)
        g_string_assign(text, parts->signature->name);
    else
        g_string_printf(text, "syscall_%d", (int32_t)parts->call->number);
    g_string_append_c(text, '(');
    if (parts->has_entry)
        add_arguments(text, parts);
    else if (!parts->signature->has_arguments || parts->signature->count)
        g_string_append(text, "...");
    g_string_append(text, ") = ");
    if (parts->has_exit)
        add_result(text, parts);
    else
        g_string_append_c(text, '?');
}
