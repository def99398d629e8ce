#include "encode/render.h"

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
    struct probesd_kernel_symbol symbol;

    if (string) {
        g_string_append(text, string);
    } else if (meaning == MEANS_CODE_ADDRESS &&
               addresses_find_symbol(addresses, address, &symbol)) {
        g_string_append(text, symbol.name);
        if (address != symbol.address)
            append_hexadecimal(g_string_append_c(text, '+'), address - symbol.address);
    } else {
        append_hexadecimal(text, probesd_hash_pointer(&addresses->pointers, address));
    }
}

static bool has_bit(struct byte_range range, size_t bit)
{
    return bit / 8 < range.size && range.bytes[bit / 8] >> bit % 8 & 1;
}

static void render_cpu_mask(GString *text, struct byte_range range)
{
    for (size_t cpu = 0; cpu < range.size * 8; cpu++) {
        const size_t first = cpu;

        if (!has_bit(range, cpu))
            continue;
        while (has_bit(range, cpu + 1))
            cpu++;
        append_number(text->len ? g_string_append_c(text, ',') : text, first, 10);
        if (cpu > first)
            append_number(g_string_append_c(text, '-'), cpu, 10);
    }
}

static void render_numbers(GString *text, const struct addresses *addresses,
                           struct byte_range range, struct value_type type)
{
    const struct integer element = integer_at(0, type.width, type.is_signed);

    for (size_t at = 0; at + type.width <= range.size; at += type.width) {
        uint64_t value = read_integer(&element, range.bytes + at);

        if (type.may_be_address)
            value = probesd_hash_pointer(&addresses->numbers, value);
        if (at)
            g_string_append_c(text, ' ');
        if (type.is_signed && (int64_t)value < 0) {
            g_string_append_c(text, '-');
            value = -value;
        }
        append_number(text, value, 10);
    }
}

static void render_bytes(GString *text, struct byte_range range)
{
    for (size_t i = 0; i < range.size; i++) {
        g_string_append_c(text, digits[range.bytes[i] >> 4]);
        g_string_append_c(text, digits[range.bytes[i] & 0xf]);
    }
}

static void render_ip_address(GString *text, struct byte_range range)
{
    char address[INET6_ADDRSTRLEN];
    const int family = range.size == sizeof(struct in_addr)    ? AF_INET
                       : range.size == sizeof(struct in6_addr) ? AF_INET6
                                                               : AF_UNSPEC;

    if (inet_ntop(family, range.bytes, address, sizeof address))
        g_string_append(text, address);
    else
        render_bytes(text, range);
}

static void render_socket_address(GString *text, struct byte_range range)
{
    const uint16_t family = load16(range.bytes);
    const struct byte_range four = {range.bytes + offsetof(struct sockaddr_in, sin_addr),
                                    sizeof(struct in_addr)};
    const struct byte_range six = {range.bytes + offsetof(struct sockaddr_in6, sin6_addr),
                                   sizeof(struct in6_addr)};

    if (family == AF_INET && range.size >= sizeof(struct sockaddr_in)) {
        render_ip_address(text, four);
    } else if (family == AF_INET6 && range.size >= sizeof(struct sockaddr_in6)) {
        render_ip_address(g_string_append_c(text, '['), six);
        g_string_append_c(text, ']');
    } else {
        render_bytes(text, range);
        return;
    }
    append_number(g_string_append_c(text, ':'),
                  ntohs(load16(range.bytes + offsetof(struct sockaddr_in, sin_port))), 10);
}

/* Data of no known kind may be a copy of any structure. */
static void render_data(GString *text, const struct addresses *addresses, struct byte_range range,
                        struct value_type type)
{
    uint8_t *copy = memcpy(g_malloc(range.size + PAGE_SLACK), range.bytes, range.size);

    memset(copy + range.size, 0, PAGE_SLACK);
    if (type.meaning != MEANS_NUMBERS || (type.width < addresses->long_size && !type.is_signed))
        addresses_hash_in_bytes(addresses, copy, range.size);
    range.bytes = copy;
    if (type.meaning == MEANS_NUMBERS)
        render_numbers(text, addresses, range, type);
    else
        render_bytes(text, range);
    g_free(copy);
}

void render_array(GString *text, const struct addresses *addresses, struct value_type type,
                  struct byte_range range)
{
    if (type.meaning == MEANS_CPU_MASK)
        render_cpu_mask(text, range);
    else if (type.meaning == MEANS_IP_ADDRESS)
        render_ip_address(text, range);
    else if (type.meaning == MEANS_SOCKET_ADDRESS)
        render_socket_address(text, range);
    else if (type.meaning == MEANS_HARDWARE_ADDRESS)
        render_bytes(text, range);
    else
        render_data(text, addresses, range, type);
}
