#include "support/field_match.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

struct raw {
    const uint8_t *bytes;
    size_t size;
};

static uint64_t number_at(const Oracle *oracle, const uint8_t *bytes, size_t width)
{
    return tep_read_number(oracle->tep, bytes, (int)width);
}

static uint64_t extend_sign(uint64_t value, size_t width)
{
    const size_t unused = 64 - 8 * width;

    return (uint64_t)((int64_t)(value << unused) >> unused);
}

static bool is_width(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool is_of(const struct tep_format_field *field, const char *event, const char *name)
{
    return strcmp(field->event->system, "ftrace") == 0 && strcmp(field->name, name) == 0 &&
           g_pattern_match_simple(event, field->event->name);
}

static bool number_matches(const struct tep_format_field *field, uint64_t value, uint64_t actual)
{
    const size_t size = (size_t)field->size;

    if (strcmp(field->type, "dev_t") == 0 && size == 4)
        return major(actual) == value >> 20 && minor(actual) == (value & 0xfffff);
    /* The kernel stores each argument as an unsigned long, whatever its type. */
    if (strcmp(field->event->system, "syscalls") == 0 &&
        (actual == extend_sign(value, size) || actual == extend_sign(value, 4)))
        return true;
    return actual == (field->flags & TEP_FIELD_IS_SIGNED && !(field->flags & TEP_FIELD_IS_POINTER)
                          ? extend_sign(value, size)
                          : value);
}

/* "0x1234", "function" or "function+0x12". */
static bool address_matches(const Oracle *oracle, uint64_t address, const char *text)
{
    const char *plus = strstr(text, "+0x");
    g_autofree char *name = g_strndup(text, plus ? (size_t)(plus - text) : strlen(text));

    if (g_str_has_prefix(text, "0x"))
        return g_ascii_strtoull(text, NULL, 16) == address;
    return oracle_is_symbol(oracle, address, name) &&
           tep_find_function_address(oracle->tep, address) +
                   (plus ? g_ascii_strtoull(plus + 1, NULL, 16) : 0) ==
               address;
}

static char *escape_as_kernel(const char *text)
{
    GString *escaped = g_string_new(text);

    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_replace(escaped, "\t", "\\t", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    return g_string_free(escaped, false);
}

static bool scalar_matches(const Oracle *oracle, const struct tep_format_field *field,
                           uint64_t value, const struct trace_field *actual)
{
    const char *string = g_hash_table_lookup(oracle->strings, &value);

    if (actual->kind == TRACE_SYMBOL)
        return oracle_is_symbol(oracle, value, actual->text);
    if (!actual->text)
        return number_matches(field, value, actual->number);
    if (!string || !strstr(field->type, "char"))
        return address_matches(oracle, value, actual->text);
    g_autofree char *escaped = escape_as_kernel(actual->text);
    return strcmp(escaped, string) == 0;
}

static bool string_matches(struct raw raw, const char *text)
{
    const size_t length = strnlen((const char *)raw.bytes, raw.size);

    return strlen(text) == length && memcmp(text, raw.bytes, length) == 0;
}

/* Free text is made an instant. */
static bool marker_matches(struct raw raw, const char *text)
{
    return string_matches(raw, text) ||
           (g_str_has_prefix(text, "I|0|") && string_matches(raw, text + strlen("I|0|"))) ||
           (g_str_has_prefix(text, "I|0| ") && string_matches(raw, text + strlen("I|0| ")));
}

static bool stack_matches(const Oracle *oracle, struct raw raw, const char *text)
{
    const size_t width = (size_t)tep_get_long_size(oracle->tep);
    g_auto(GStrv) frames = g_strsplit(text, "\n", -1);
    char **frame = frames;

    for (size_t at = 0; at + width <= raw.size; at += width) {
        const uint64_t address = number_at(oracle, raw.bytes + at, width);

        if (address == 0 || extend_sign(address, width) == UINT64_MAX)
            break;
        if (!*frame || !address_matches(oracle, address, *frame++))
            return false;
    }
    return !*frame;
}

/* The library puts the name of the caller first. */
static bool printk_matches(const Oracle *oracle, struct tep_record *record, const char *text)
{
    g_autofree char *wanted = g_strchomp(g_strconcat(": ", text, NULL));
    struct trace_seq line;

    trace_seq_init(&line);
    tep_print_event(oracle->tep, &line, record, "%s", TEP_PRINT_INFO);
    trace_seq_terminate(&line);
    const bool matches = g_str_has_suffix(g_strchomp(line.buffer), wanted);
    if (!matches)
        fprintf(stderr, "libtraceevent prints: %s\n", line.buffer);
    trace_seq_destroy(&line);
    return matches;
}

static bool hexadecimal_matches(struct raw raw, const char *text)
{
    g_autoptr(GString) digits = g_string_new(NULL);

    for (size_t i = 0; i < raw.size; i++)
        g_string_append_printf(digits, "%02x", raw.bytes[i]);
    return strcmp(digits->str, text) == 0;
}

static bool numbers_match(const Oracle *oracle, struct raw raw, size_t width, bool is_signed,
                          const char *text)
{
    g_autoptr(GString) numbers = g_string_new(NULL);

    for (size_t at = 0; at + width <= raw.size; at += width) {
        const uint64_t value = number_at(oracle, raw.bytes + at, width);

        if (is_signed)
            g_string_append_printf(numbers, "%" PRId64 " ", (int64_t)extend_sign(value, width));
        else
            g_string_append_printf(numbers, "%" PRIu64 " ", value);
    }
    return strcmp(g_strchomp(numbers->str), text) == 0;
}

static bool cpu_list_matches(struct raw raw, const char *text)
{
    g_autoptr(GArray) mask = g_array_set_size(g_array_new(true, true, 1), (guint)raw.size);

    for (char *at = (char *)text; *at; at += *at == ',') {
        if (!g_ascii_isdigit(*at))
            return false;
        const size_t first = strtoul(at, &at, 10);
        const size_t last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

        if (last >= raw.size * 8)
            return false;
        for (size_t cpu = first; cpu <= last; cpu++)
            g_array_index(mask, uint8_t, cpu / 8) |= (uint8_t)(1 << cpu % 8);
    }
    return memcmp(mask->data, raw.bytes, raw.size) == 0;
}

static bool ip_address_matches(struct raw raw, const char *text)
{
    char address[INET6_ADDRSTRLEN];
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } socket;

    if (raw.size == sizeof(struct in_addr) || raw.size == sizeof(struct in6_addr))
        return g_strcmp0(text, inet_ntop(raw.size == sizeof(struct in_addr) ? AF_INET : AF_INET6,
                                         raw.bytes, address, sizeof address)) == 0;
    if (raw.size != sizeof socket)
        return false;
    memcpy(&socket, raw.bytes, sizeof socket);
    const bool is_four = socket.four.sin_family == AF_INET;
    inet_ntop(is_four ? AF_INET : AF_INET6,
              is_four ? (void *)&socket.four.sin_addr : &socket.six.sin6_addr, address,
              sizeof address);
    g_autofree char *wanted =
        g_strdup_printf(is_four ? "%s:%u" : "[%s]:%u", address, ntohs(socket.four.sin_port));
    return strcmp(wanted, text) == 0;
}

static bool rendering_matches(const Oracle *oracle, const struct tep_format_field *field,
                              struct raw raw, const char *text)
{
    const bool has_known_width = field->arraylen && !(field->flags & TEP_FIELD_IS_DYNAMIC);

    if (field->flags & TEP_FIELD_IS_STRING && string_matches(raw, text))
        return true;
    for (size_t width = 2; width <= sizeof(uint64_t); width *= 2)
        if ((!has_known_width || width == field->elementsize) &&
            numbers_match(oracle, raw, width, field->flags & TEP_FIELD_IS_SIGNED, text))
            return true;
    return hexadecimal_matches(raw, text) || ip_address_matches(raw, text) ||
           ((strstr(field->type, "cpu") || strstr(field->name, "cpu")) &&
            cpu_list_matches(raw, text));
}

/* A typed message holds an array as a list, or a short one as a single number. */
static bool list_matches(const Oracle *oracle, struct raw raw, const struct trace_field *actual,
                         size_t count)
{
    const size_t width = raw.size / count;

    if (raw.size % count || !is_width(width))
        return false;
    for (size_t i = 0; i < count; i++)
        if (actual[i].number != number_at(oracle, raw.bytes + i * width, width))
            return false;
    return true;
}

/* By position, since tep_get_field_raw goes by name, and names can repeat. */
static struct raw raw_of(const Oracle *oracle, const struct tep_record *record,
                         const struct tep_format_field *field)
{
    const uint8_t *bytes = record->data;
    const uint8_t *own = bytes + field->offset;

    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        const uint64_t location = number_at(oracle, own, sizeof(uint32_t));
        const uint8_t *base = field->flags & TEP_FIELD_IS_RELATIVE ? own + field->size : bytes;

        return (struct raw){base + (location & UINT16_MAX), (size_t)(location >> 16)};
    }
    const bool runs_to_end = !field->size || is_of(field, "*_stack", "caller");
    return (struct raw){own, (size_t)(runs_to_end ? record->size - field->offset : field->size)};
}

bool field_matches(const Oracle *oracle, struct tep_record *record, struct tep_format_field *field,
                   const struct trace_field *actual, size_t count)
{
    const struct raw raw = raw_of(oracle, record, field);

    if (!(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
        is_width((size_t)field->size))
        return count == 1 &&
               scalar_matches(oracle, field, number_at(oracle, raw.bytes, raw.size), actual);
    if (!actual->text)
        return list_matches(oracle, raw, actual, count);
    if (actual->kind == TRACE_BYTES)
        return actual->size == raw.size && memcmp(actual->text, raw.bytes, raw.size) == 0;
    if (is_of(field, "print", "buf"))
        return marker_matches(raw, actual->text);
    if (is_of(field, "bprint", "buf"))
        return printk_matches(oracle, record, actual->text);
    if (is_of(field, "*_stack", "caller"))
        return stack_matches(oracle, raw, actual->text);
    return rendering_matches(oracle, field, raw, actual->text);
}
