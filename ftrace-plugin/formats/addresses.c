#include "formats/addresses.h"

#include <sys/mman.h>

/* Where the kernel's half of memory begins with the widest addresses, and with the usual ones. */
#define FIRST_WIDE_ADDRESS UINT64_C(0xff00000000000000)
#define FIRST_USUAL_ADDRESS UINT64_C(0xffff000000000000)

enum {
    ADDRESS_DIGITS = 16,
};

static void choose_hashes(struct addresses *addresses, uint64_t kernel_address)
{
    struct probesd_pointer_hash *numbers = &addresses->numbers;

    if (addresses->are_raw)
        return;
    probesd_pointer_hashing(addresses->source)
        ->get(addresses->source, addresses->long_size, kernel_address, &addresses->pointers);
    *numbers = addresses->percpu = addresses->pointers;
    addresses->percpu.first = 1;
    addresses->percpu.span = UINT64_MAX;
    if (addresses->long_size == sizeof(uint64_t)) {
        /* PowerPC's kernel lies lower, and its symbols show that. */
        const uint64_t first =
            kernel_address > numbers->first && kernel_address < FIRST_WIDE_ADDRESS
                ? kernel_address & FIRST_WIDE_ADDRESS
                : addresses->first_address;

        numbers->span -= first - numbers->first;
        numbers->first = first;
    }
    if (addresses->overlap_users) {
        addresses->pointers.span += addresses->pointers.first - 1;
        addresses->pointers.first = 1;
    }
}

void addresses_init(struct addresses *addresses, struct probesd_source *source, uint32_t long_size,
                    bool keep_raw)
{
    *addresses = (struct addresses){
        .source = source,
        .long_size = long_size,
        .are_raw = keep_raw,
        .first_address = FIRST_WIDE_ADDRESS,
        .kallsyms = probesd_kallsyms(source),
        .strings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    choose_hashes(addresses, 0);
}

/* The kernel's half is as wide as the users', so it has wide addresses only if they can get one. */
static bool has_usual_addresses(void)
{
#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
    void *const page = mmap((void *)-FIRST_USUAL_ADDRESS, 1, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    /* An address that is asked for and exists is given, or one near it if it is taken. */
    return page != MAP_FAILED && munmap(page, 1) == 0 && (uintptr_t)page < -FIRST_USUAL_ADDRESS;
#else
    return false;
#endif
}

void addresses_use_running_kernel(struct addresses *addresses)
{
    if (has_usual_addresses())
        addresses->first_address = FIRST_USUAL_ADDRESS;
    choose_hashes(addresses, 0);
}

void addresses_clear(struct addresses *addresses)
{
    addresses->kallsyms->close(g_steal_pointer(&addresses->symbols));
    g_clear_pointer(&addresses->strings, g_hash_table_unref);
}

void addresses_set_overlapping(struct addresses *addresses)
{
    addresses->overlap_users = true;
    choose_hashes(addresses, 0);
}

void addresses_set_symbols(struct addresses *addresses, struct probesd_kernel_symbols *symbols)
{
    addresses->symbols = symbols;
    choose_hashes(addresses, addresses->kallsyms->lowest_address(symbols));
}

bool addresses_find_symbol(const struct addresses *addresses, uint64_t address,
                           struct probesd_kernel_symbol *symbol)
{
    return addresses->symbols && addresses->kallsyms->find(addresses->symbols, address, symbol);
}

/* The kernel escapes newlines, tabs and quotes, but not backslashes. */
static char *unescape(const char *at, const char *end)
{
    GString *text = g_string_new(NULL);

    for (; at < end; at++) {
        const bool is_escape = *at == '\\' && at + 1 < end && strchr("nt\"", at[1]);

        at += is_escape;
        g_string_append_c(text, (char)(is_escape && *at == 'n'   ? '\n'
                                       : is_escape && *at == 't' ? '\t'
                                                                 : *at));
    }
    return g_string_free(text, false);
}

void addresses_add_strings(struct addresses *addresses, const char *printk_formats)
{
    g_autofree char *copy = g_strdup(printk_formats);

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const uint64_t address = g_ascii_strtoull(line, NULL, 16);
        const char *open = strchr(line, '"');
        const char *close = strrchr(line, '"');

        if (address && open != close)
            g_hash_table_insert(addresses->strings, g_memdup2(&address, sizeof address),
                                unescape(open + 1, close));
    }
}

const char *addresses_string(const struct addresses *addresses, uint64_t address)
{
    return g_hash_table_lookup(addresses->strings, &address);
}

/* One random word in 256 is a wide address, so amid other data only an aligned one counts. */
static uint64_t hash_amid_data(const struct addresses *addresses, uint64_t word)
{
    return word >= FIRST_USUAL_ADDRESS || (word >= FIRST_WIDE_ADDRESS && word % sizeof word == 0)
               ? probesd_hash_pointer(&addresses->numbers, word)
               : word;
}

/* Packed arguments and nested structures align a word to four bytes at worst. */
void addresses_hash_in_bytes(const struct addresses *addresses, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint32_t)) {
        uint64_t word;

        memcpy(&word, bytes + at, sizeof word);
        const uint64_t hash = hash_amid_data(addresses, word);
        if (hash != word)
            memcpy(bytes + at, &hash, sizeof hash);
    }
}

void addresses_hash_in_text(const struct addresses *addresses, char *text, size_t size)
{
    for (size_t at = 0; at + ADDRESS_DIGITS <= size; at++) {
        const size_t start = at;
        uint64_t word = 0;

        for (; at < size && g_ascii_isxdigit(text[at]); at++)
            word = word << 4 | (uint64_t)g_ascii_xdigit_value(text[at]);
        uint64_t hash = at - start == ADDRESS_DIGITS ? hash_amid_data(addresses, word) : word;
        if (hash == word)
            continue;
        for (size_t digit = at; digit-- > start; hash >>= 4)
            text[digit] = "0123456789abcdef"[hash & 0xf];
    }
}
