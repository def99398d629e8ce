#include "formats/symbols.h"

/* kallsyms has no sizes, and an address far past a function is data. */
#define LARGEST_FUNCTION ((uint64_t)256 * 1024)

struct symbol {
    uint64_t address;
    uint32_t name; /* an offset into names, which also keeps the order of the file */
} __attribute__((packed));

struct symbols {
    GArray *entries;
    GString *names;
};

static struct symbol *symbol_at(const struct symbols *symbols, uint32_t index)
{
    return &g_array_index(symbols->entries, struct symbol, index);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->name < b->name ? -1 : a->name > b->name;
}

/* Takes "ADDRESS TYPE NAME[\t[MODULE]]" if it is code. */
static void add_line(struct symbols *symbols, const char *line)
{
    uint64_t address = 0;

    for (; g_ascii_isxdigit(*line); line++)
        address = address << 4 | (uint64_t)((*line & 0xf) + (*line >> 6) * 9);
    if (!address || line[0] != ' ' ||
        (g_ascii_tolower(line[1]) != 't' && g_ascii_tolower(line[1]) != 'w') || line[2] != ' ')
        return;
    const char *name = line + 3;
    /* Padding before functions is half of a modern table, and never runs. */
    if (strncmp(name, "__pfx_", strlen("__pfx_")) == 0)
        return;
    const struct symbol symbol = {address, (uint32_t)symbols->names->len};
    const size_t length = strcspn(name, "\t\r\n");
    g_array_append_val(symbols->entries, symbol);
    g_string_append_len(symbols->names, name, (gssize)MIN(length, LONGEST_SYMBOL - 1));
    g_string_append_c(symbols->names, '\0');
}

struct symbols *symbols_read(FILE *kallsyms, GError **error)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    char line[2 * LONGEST_SYMBOL];
    bool is_sorted = true;

    symbols->entries = g_array_new(false, false, sizeof(struct symbol));
    symbols->names = g_string_new(NULL);
    while (fgets_unlocked(line, sizeof line, kallsyms))
        add_line(symbols, line);
    for (uint32_t i = 1; i < symbols->entries->len; i++)
        is_sorted &= symbol_at(symbols, i - 1)->address <= symbol_at(symbols, i)->address;
    if (!is_sorted)
        g_array_sort(symbols->entries, compare_symbols);
    if (symbols->entries->len == 0) {
        failure(error, EPERM, "it shows no addresses");
        g_clear_pointer(&symbols, symbols_free);
    }
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    g_array_unref(symbols->entries);
    g_string_free(symbols->names, true);
    g_free(symbols);
}

uint32_t symbols_count(const struct symbols *symbols)
{
    return symbols->entries->len;
}

uint32_t symbols_find(const struct symbols *symbols, uint64_t address)
{
    uint32_t id = 0;

    for (uint32_t end = symbols->entries->len; id < end;) {
        const uint32_t middle = id + (end - id) / 2;

        if (symbol_at(symbols, middle)->address <= address)
            id = middle + 1;
        else
            end = middle;
    }
    /* Of several names for one address, the kernel prints the first. */
    while (id > 1 && symbol_address(symbols, id - 1) == symbol_address(symbols, id))
        id--;
    if (!id || address - symbol_address(symbols, id) >= LARGEST_FUNCTION)
        return 0;
    const char *name = symbol_name(symbols, id);
    return strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0 ? 0 : id;
}

const char *symbol_name(const struct symbols *symbols, uint32_t id)
{
    return symbols->names->str + symbol_at(symbols, id - 1)->name;
}

uint64_t symbol_address(const struct symbols *symbols, uint32_t id)
{
    return symbol_at(symbols, id - 1)->address;
}
