#include "model/value_names.h"

#include "model/number_text.h"
#include "reader/fields.h"

#include <sys/sysmacros.h>

enum {
    NUMBER_ROOM = 32,
    MAX_ERRNO = 4095,
};

/* Addresses are at least this large, and so are the numbers that stand for them. */
#define SMALLEST_POINTER (UINT64_C(1) << 48)

struct name_list {
    char *start;
    char *at;
    uint64_t told; /* the bits that the names account for */
    bool is_vague; /* a name stands for any other value */
};

char *put_field_number(char *at, const struct trace_field_type *field, uint64_t number)
{
    const uint64_t bits = number << field->unused_bits >> field->unused_bits;

    switch (field->kind) {
    case FIELD_KIND_HEXADECIMAL:
    case FIELD_KIND_POINTER:
    case FIELD_KIND_SYMBOL:
        return put_hex(at, bits);
    case FIELD_KIND_OCTAL:
        return at + g_snprintf(at, NUMBER_ROOM, "%#" G_GINT64_MODIFIER "o", bits);
    default:
        if (field->is_signed)
            return put_signed(at, (int64_t)number);
        return !field->has_kind && number >= SMALLEST_POINTER ? put_hex(at, number)
                                                              : put_unsigned(at, number);
    }
}

/* A name such as "+" qualifies the one before it. */
static void add_name(struct name_list *list, const char *name)
{
    const size_t room = (size_t)(list->start + VALUE_TEXT_ROOM - NUMBER_ROOM - list->at);
    const size_t size = name ? strlen(name) : 0;

    if (size >= room) {
        list->is_vague = true;
    } else if (size) {
        if (list->at != list->start && (g_ascii_isalnum(*name) || *name == '_'))
            *list->at++ = '|';
        list->at = mempcpy(list->at, name, size);
    }
}

static bool holds(const Pftrace__Condition *condition, const struct named_value *value)
{
    struct trace_field tested = {.number = value->number};

    if (condition->field && strcmp(condition->field, value->field->name) != 0 &&
        !(value->event &&
          field_read(value->event, type_find_field(value->event->type, condition->field), &tested)))
        return false;
    return (tested.number & condition->mask) - condition->low <= condition->high - condition->low;
}

static void add_names(struct name_list *list, const Pftrace__NameTable *table,
                      const struct named_value *value)
{
    uint64_t left = value->number & table->mask;
    bool has_name = false;

    for (size_t i = 0; i < table->n_conditions; i++)
        if (!holds(table->conditions[i], value))
            return;
    for (size_t i = 0; i < table->n_names && (table->are_flags ? left != 0 : !has_name); i++) {
        const Pftrace__ValueName *entry = table->names[i];

        if ((table->are_flags ? left & entry->value : left) != entry->value)
            continue;
        add_name(list, entry->name);
        has_name = true;
        list->told |= table->are_flags ? entry->value : table->mask;
        left &= ~entry->value;
    }
    if (!has_name && table->otherwise && *table->otherwise) {
        add_name(list, table->otherwise);
        list->is_vague = true;
    }
}

static char *put_table_names(char *text, const struct named_value *value, bool *is_exact)
{
    const struct trace_field_type *field = value->field;
    struct name_list list = {text, text, 0, false};

    for (size_t i = 0; i < field->table_count; i++)
        add_names(&list, field->tables[i], value);
    const uint64_t untold =
        (value->number & ~list.told) << field->unused_bits >> field->unused_bits;
    *is_exact = !list.is_vague;
    return untold && list.at != text && !list.is_vague ? put_hex(PUT_LITERAL(list.at, "|"), untold)
                                                       : list.at;
}

static char *put_ip_address(char *at, uint64_t number)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        at = put_unsigned(shift ? PUT_LITERAL(at, ".") : at, number >> shift & 0xff);
    return at;
}

static char *put_name(char *text, const char *name)
{
    return name ? mempcpy(text, name, strnlen(name, VALUE_TEXT_ROOM - 1)) : text;
}

static char *put_kind_name(char *text, const struct named_value *value, bool *is_exact)
{
    const uint64_t number = value->number;

    *is_exact = false;
    switch (value->field->kind) {
    case FIELD_KIND_SYSCALL:
        return put_name(text, facts_syscall_name(value->facts, number));
    case FIELD_KIND_RESULT:
        return put_name(text,
                        -number <= MAX_ERRNO ? facts_error_name(value->facts, -number) : NULL);
    case FIELD_KIND_CHARACTER:
        *is_exact = true;
        *text = (char)number;
        return text + (number < 0x7f && g_ascii_isgraph(*text));
    case FIELD_KIND_DEVICE:
        *is_exact = true;
        return put_unsigned(PUT_LITERAL(put_unsigned(text, major(number)), ","), minor(number));
    case FIELD_KIND_IP_ADDRESS:
        *is_exact = true;
        return put_ip_address(text, number);
    case FIELD_KIND_WITHHELD:
        *is_exact = true;
        return PUT_LITERAL(text, "<withheld>");
    default:
        return text;
    }
}

const char *value_name(char text[static VALUE_TEXT_ROOM], const struct named_value *value,
                       bool *is_exact)
{
    bool is_told = false;
    char *end =
        value->field->kind == FIELD_KIND_WITHHELD ? text : put_table_names(text, value, &is_told);

    if (end == text)
        end = put_kind_name(text, value, &is_told);
    *end = '\0';
    if (is_exact)
        *is_exact = is_told;
    return end == text ? NULL : text;
}

const char *value_text(char text[static VALUE_TEXT_ROOM], const struct trace_facts *facts,
                       const struct trace_field_type *field, uint64_t number)
{
    value_name(text, &(struct named_value){facts, NULL, field, number}, NULL);
    if (!*text)
        *put_field_number(text, field, number) = '\0';
    return text;
}
