#include "spans/arguments.h"

#include <inttypes.h>

enum {
    TEXT_BLOCK_SIZE = 1024
};

enum hashing field_hashing(const struct format *format, const struct field *field)
{
    const struct value_type type = field_value_type(format, field, sizeof(long));

    if (type.meaning == MEANS_NUMBER || type.meaning == MEANS_DEVICE)
        return type.may_be_address ? HASH_AS_NUMBER : HASH_NOTHING;
    return type.meaning == MEANS_POINTER && points_to_percpu(format, field) ? HASH_AS_PERCPU
                                                                            : HASH_AS_POINTER;
}

static void clear_field(void *field)
{
    g_free(((struct argument_field *)field)->name);
}

GArray *argument_fields_new(void)
{
    GArray *fields = g_array_new(false, false, sizeof(struct argument_field));

    g_array_set_clear_func(fields, clear_field);
    return fields;
}

static bool is_integer_size(uint32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

void argument_fields_add(GArray *fields, const struct field *field, const char *name,
                         enum hashing hashing)
{
    const bool is_array = field->is_array || !is_integer_size(field->size);
    const uint32_t size = !is_array              ? field->size
                          : field->element_count ? field->size / field->element_count
                                                 : 1;
    const uint32_t width = is_integer_size(size) ? size : 1;
    const struct argument_field added = {
        .name = g_strdup(name),
        .step = {.extent = field->extent,
                 .size = field->size,
                 .integer = integer_at(field->offset, width, field->is_signed)},
        .width = width,
        .style = field->is_signed                          ? STYLE_SIGNED
                 : field->shown_as == SHOWN_AS_HEXADECIMAL ? STYLE_HEXADECIMAL
                                                           : STYLE_UNSIGNED,
        .is_array = is_array,
        .is_text = is_array && g_str_has_suffix(field->type, "char") &&
                   !g_str_has_prefix(field->type, "unsigned"),
        .hashing = hashing,
    };

    g_array_append_val(fields, added);
}

void arguments_init(struct arguments *arguments, struct probesd_source *source,
                    bool keeps_addresses)
{
    *arguments =
        (struct arguments){.list = g_array_new(false, false, sizeof(struct probesd_argument)),
                           .styles = g_array_new(false, false, sizeof(enum number_style)),
                           .texts = g_string_chunk_new(TEXT_BLOCK_SIZE)};
    addresses_init(&arguments->addresses, source, sizeof(long), keeps_addresses);
    addresses_use_running_kernel(&arguments->addresses);
}

void arguments_clear(struct arguments *arguments)
{
    g_array_unref(arguments->list);
    g_array_unref(arguments->styles);
    g_string_chunk_free(arguments->texts);
    addresses_clear(&arguments->addresses);
}

void arguments_reset(struct arguments *arguments)
{
    g_array_set_size(arguments->list, 0);
    g_array_set_size(arguments->styles, 0);
    g_string_chunk_clear(arguments->texts);
}

static void add(struct arguments *arguments, struct probesd_argument argument,
                enum number_style style)
{
    g_array_append_val(arguments->list, argument);
    g_array_append_val(arguments->styles, style);
}

void arguments_add(struct arguments *arguments, const char *name, const char *text, int64_t number)
{
    add(arguments, (struct probesd_argument){name, text, number}, STYLE_SIGNED);
}

int64_t arguments_hash(const struct arguments *arguments, enum hashing hashing, uint64_t value)
{
    const struct addresses *addresses = &arguments->addresses;
    const struct probesd_pointer_hash *const hashes[] = {[HASH_AS_NUMBER] = &addresses->numbers,
                                                         [HASH_AS_POINTER] = &addresses->pointers,
                                                         [HASH_AS_PERCPU] = &addresses->percpu};

    return (int64_t)(hashes[hashing] ? probesd_hash_pointer(hashes[hashing], value) : value);
}

static const char *list_of(struct arguments *arguments, const struct argument_field *field,
                           struct byte_range array)
{
    uint8_t *bytes = memcpy(g_malloc0(array.size + sizeof(uint64_t)), array.bytes, array.size);
    g_autoptr(GString) list = g_string_new("{");
    struct integer element = field->step.integer;

    if (field->hashing != HASH_NOTHING)
        addresses_hash_in_bytes(&arguments->addresses, bytes, array.size);
    for (element.offset = 0; element.offset + field->width <= array.size;
         element.offset += field->width)
        g_string_append_printf(list, field->style == STYLE_SIGNED ? "%s%" PRId64 : "%s%" PRIu64,
                               element.offset ? "," : "", read_integer(&element, bytes));
    g_free(bytes);
    return g_string_chunk_insert(arguments->texts, g_string_append_c(list, '}')->str);
}

static const char *text_of(struct arguments *arguments, const struct argument_field *field,
                           const struct record *record)
{
    struct byte_range array;

    if (!read_bytes(&field->step, bytes_of(record), &array))
        return "";
    if (!field->is_text)
        return list_of(arguments, field, array);
    const size_t length = strnlen((const char *)array.bytes, array.size);
    char *text =
        g_string_chunk_insert_len(arguments->texts, (const char *)array.bytes, (gssize)length);
    if (field->hashing != HASH_NOTHING)
        addresses_hash_in_text(&arguments->addresses, text, length);
    return text;
}

void arguments_add_fields(struct arguments *arguments, const GArray *fields,
                          const struct record *record)
{
    for (guint i = 0; i < fields->len; i++) {
        const struct argument_field *field = &g_array_index(fields, struct argument_field, i);
        struct probesd_argument argument = {.name = field->name};

        if (field->is_array)
            argument.text = text_of(arguments, field, record);
        else
            argument.number = arguments_hash(arguments, field->hashing,
                                             read_integer(&field->step.integer, record->bytes));
        add(arguments, argument, field->style);
    }
}
