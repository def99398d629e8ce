#include "encode/printk.h"

#include "encode/render.h"
#include "formats/conversion.h"

enum {
    WIDEST_FIELD = 1024,
    LAST_ERRNO = 4095,
};

struct packed {
    struct byte_range range;
    size_t at;
    bool is_big_endian;
};

/* Numbers are aligned to their size, but to no more than four. */
static bool take_number(struct packed *packed, uint32_t width, bool is_signed, uint64_t *value)
{
    const size_t alignment = MIN(width, 4);
    const size_t at = (packed->at + alignment - 1) / alignment * alignment;
    const struct integer integer = integer_at(0, width, is_signed);

    if (at + width > packed->range.size)
        return false;
    uint64_t word = load64(packed->range.bytes + at);
    if (packed->is_big_endian)
        word = GUINT64_FROM_BE(word) >> 8 * (sizeof word - width);
    *value = read_integer(&integer, (const uint8_t *)&word);
    packed->at = at + width;
    return true;
}

static const char *take_string(struct packed *packed)
{
    const char *string = (const char *)packed->range.bytes + packed->at;

    if (!memchr(string, '\0', packed->range.size - packed->at))
        return NULL;
    packed->at += strlen(string) + 1;
    return string;
}

/* Copies flags, width and precision, with each number bounded and each * filled in. */
static bool take_flags(GString *specifier, const struct conversion *conversion,
                       struct packed *packed)
{
    const char *at = conversion->start + 1;
    const char *const end = at + conversion->flags_size;

    for (; at < end && strchr("-+ #0", *at); at++)
        g_string_append_c(specifier, *at);
    for (int part = 0; part < 2 && at < end; part++) {
        char *digits_end = (char *)at + 1;
        uint64_t number = 0;

        if (*at == '*' && !take_number(packed, sizeof(int), true, &number))
            return false;
        if (*at != '*')
            number = g_ascii_strtoull(at, &digits_end, 10);
        if (digits_end > at)
            g_string_append_printf(specifier, "%d",
                                   CLAMP((int)number, part ? 0 : -WIDEST_FIELD, WIDEST_FIELD));
        at = digits_end;
        if (part || at >= end || *at != '.')
            break;
        g_string_append_c(specifier, *at++);
    }
    return true;
}

static uint32_t width_of(const struct conversion *conversion, uint32_t long_size)
{
    const char *length = conversion->length;

    if (conversion->type == 'c' || strcmp(length, "hh") == 0)
        return 1;
    if (*length == 'h')
        return 2;
    if (*length == 'L' || strcmp(length, "ll") == 0)
        return 8;
    return *length || conversion->type == 'p' ? long_size : 4;
}

#pragma GCC diagnostic push
/* The specifier is rebuilt above from checked parts, and its type is ours. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static bool render_conversion(GString *text, const struct table *table,
                              const struct conversion *conversion, struct packed *packed)
{
    g_autoptr(GString) specifier = g_string_new("%");
    const char type = conversion->type;
    const char kind = conversion->pointer_kind;
    const uint32_t long_size = table->options.long_size;
    const bool is_signed = type == 'd' || type == 'i';
    uint64_t value;

    if (!take_flags(specifier, conversion, packed))
        return false;
    /* The kernel has already turned most kinds of pointer into text, by their flags. */
    if (type == 's' || (kind && !strchr("SsFfxKe", kind))) {
        const char *string = take_string(packed);

        if (string)
            g_string_append_printf(
                text, type == 's' ? g_string_append_c(specifier, 's')->str : "%s", string);
        return string != NULL;
    }
    if (!strchr("cdiuxXop", type) ||
        !take_number(packed, width_of(conversion, long_size), is_signed, &value))
        return false;
    if (type != 'p' && width_of(conversion, long_size) >= long_size &&
        (long_size == sizeof(uint64_t) ? !is_signed : strchr("xX", type) && *conversion->length))
        value = probesd_hash_pointer(&table->addresses.numbers, value);
    if (kind == 'e' && -value < LAST_ERRNO && value && strerrorname_np((int)-value))
        g_string_append_printf(text, "-%s", strerrorname_np((int)-value));
    else if (type == 'p')
        render_address(text, &table->addresses,
                       kind && strchr("SsFf", kind) ? MEANS_CODE_ADDRESS : MEANS_POINTER, value);
    else if (type == 'c')
        g_string_append_printf(text, g_string_append_c(specifier, 'c')->str, (int)value);
    else
        g_string_append_printf(text, g_string_append_c(g_string_append(specifier, "ll"), type)->str,
                               (long long)value);
    return true;
}
#pragma GCC diagnostic pop

void render_printk(GString *text, const struct table *table, const char *format,
                   struct byte_range arguments)
{
    struct packed packed = {.range = arguments, .is_big_endian = table->has_big_endian_printk};
    struct conversion conversion;

    for (; conversion_next(format, &conversion); format = conversion.end) {
        g_string_append_len(text, format, conversion.start - format);
        if (conversion.type == '%') {
            g_string_append_c(text, '%');
        } else if (!render_conversion(text, table, &conversion, &packed)) {
            format = conversion.start;
            break;
        }
    }
    g_string_append(text, format);
    addresses_hash_in_text(&table->addresses, text->str, text->len);
}
