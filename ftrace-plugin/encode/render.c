#include "encode/render.h"

#include "encode/printk.h"

#include <arpa/inet.h>

static const char digits[] = "0123456789abcdef";

/* printf would cost more than all the rest of an event. */
static inline void append_number(GString *text, uint64_t value, unsigned base)
{
    char number[20];
    char *const end = number + sizeof number;
    char *at = end;

    do
        *--at = digits[value % base];
    while (value /= base);
    g_string_append_len(text, at, end - at);
}

static void append_hexadecimal(GString *text, uint64_t value)
{
    append_number(g_string_append(text, "0x"), value, 16);
}

void render_address(GString *text, const struct addresses *addresses, enum meaning meaning,
                    uint64_t address)
{
    const char *string =
        meaning == MEANS_STRING_POINTER ? addresses_string(addresses, address) : NULL;
    const uint32_t id = meaning == MEANS_CODE_ADDRESS && addresses->symbols
                            ? symbols_find(addresses->symbols, address)
                            : 0;

    if (string) {
        g_string_append(text, string);
    } else if (id) {
        const uint64_t offset = address - symbol_address(addresses->symbols, id);

        g_string_append(text, symbol_name(addresses->symbols, id));
        if (offset)
            append_hexadecimal(g_string_append_c(text, '+'), offset);
    } else {
        append_hexadecimal(text, veil_address(&addresses->veil, address));
    }
}

static bool has_bit(struct span span, size_t bit)
{
    return bit / 8 < span.size && span.bytes[bit / 8] >> bit % 8 & 1;
}

static void render_cpu_mask(GString *text, struct span span)
{
    for (size_t cpu = 0; cpu < span.size * 8; cpu++) {
        const size_t first = cpu;

        if (!has_bit(span, cpu))
            continue;
        while (has_bit(span, cpu + 1))
            cpu++;
        append_number(text->len ? g_string_append_c(text, ',') : text, first, 10);
        if (cpu > first)
            append_number(g_string_append_c(text, '-'), cpu, 10);
    }
}

static void render_numbers(GString *text, const struct addresses *addresses, struct span span,
                           struct reading reading)
{
    const struct integer element = integer_at(0, reading.width, reading.is_signed);

    for (size_t at = 0; at + reading.width <= span.size; at += reading.width) {
        uint64_t value = read_integer(&element, span.bytes + at);

        if (at)
            g_string_append_c(text, ' ');
        if (reading.is_signed && (int64_t)value < 0) {
            g_string_append_c(text, '-');
            value = -value;
        } else if (reading.width == sizeof(uint64_t)) {
            value = veil_address(&addresses->veil, value);
        }
        append_number(text, value, 10);
    }
}

static void render_bytes(GString *text, struct span span)
{
    for (size_t i = 0; i < span.size; i++) {
        g_string_append_c(text, digits[span.bytes[i] >> 4]);
        g_string_append_c(text, digits[span.bytes[i] & 0xf]);
    }
}

static void render_ip_address(GString *text, struct span span)
{
    char address[INET6_ADDRSTRLEN];
    const bool is_socket = span.size == sizeof(struct sockaddr_in6);
    const int bare_family = span.size == sizeof(struct in_addr)    ? AF_INET
                            : span.size == sizeof(struct in6_addr) ? AF_INET6
                                                                   : AF_UNSPEC;
    const int family = is_socket ? load16(span.bytes) : bare_family;
    const size_t offset = family == AF_INET ? offsetof(struct sockaddr_in, sin_addr)
                                            : offsetof(struct sockaddr_in6, sin6_addr);

    if (!inet_ntop(family, span.bytes + (is_socket ? offset : 0), address, sizeof address))
        render_bytes(text, span);
    else if (is_socket)
        g_string_append_printf(text, family == AF_INET ? "%s:%u" : "[%s]:%u", address,
                               ntohs(load16(span.bytes + offsetof(struct sockaddr_in, sin_port))));
    else
        g_string_append(text, address);
}

void render_array(GString *text, const struct table *table, const struct step *step,
                  struct span record, struct span span)
{
    const struct addresses *addresses = &table->addresses;
    const char *format =
        step->reading.meaning == MEANS_PRINTK_ARGUMENTS
            ? addresses_string(addresses, read_integer(&step->partner, record.bytes))
            : NULL;

    if (format)
        render_printk(text, table, format, span);
    else if (step->reading.meaning == MEANS_CPU_MASK)
        render_cpu_mask(text, span);
    else if (step->reading.meaning == MEANS_IP_ADDRESS)
        render_ip_address(text, span);
    else if (step->reading.meaning == MEANS_NUMBERS)
        render_numbers(text, addresses, span, step->reading);
    else
        render_bytes(text, span);
}
