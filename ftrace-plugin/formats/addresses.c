#include "formats/addresses.h"

#include <unistd.h>

/* The top of the address space holds small negative numbers, not memory. */
#define NEGATIVE_NUMBERS_64 (UINT64_C(1) << 24)
#define NEGATIVE_NUMBERS_32 UINT64_C(4096)
#define USUAL_SPLIT_32 UINT64_C(0xc0000000)

bool addresses_init(struct addresses *addresses, uint32_t long_size, bool keep_raw, GError **error)
{
    struct veil *veil = &addresses->veil;
    const uint64_t end =
        long_size == 8 ? -NEGATIVE_NUMBERS_64 : (UINT64_C(1) << 32) - NEGATIVE_NUMBERS_32;

    addresses->strings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    veil->first = long_size == 8 ? UINT64_C(1) << 63 : USUAL_SPLIT_32;
    veil->span = keep_raw ? 0 : end - veil->first;
    if (getentropy(veil->key, sizeof veil->key) != 0)
        return fail(error, EIO, "cannot get a random key to hide pointers with: %s",
                    g_strerror(errno));
    veil->key[1] |= 1;
    veil->key[2] |= 1;
    return true;
}

void addresses_clear(struct addresses *addresses)
{
    g_clear_pointer(&addresses->symbols, symbols_free);
    g_clear_pointer(&addresses->strings, g_hash_table_unref);
}

void addresses_set_symbols(struct addresses *addresses, struct symbols *symbols)
{
    struct veil *veil = &addresses->veil;
    /* A 32-bit kernel may start at any whole gigabyte. */
    const uint64_t start = symbol_address(symbols, 1) & ~((UINT64_C(1) << 30) - 1);

    addresses->symbols = symbols;
    if (veil->span && veil->first == USUAL_SPLIT_32 && start && start < veil->first) {
        veil->span += veil->first - start;
        veil->first = start;
    }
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
