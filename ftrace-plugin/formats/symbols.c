#include "formats/symbols.h"

/* kallsyms has no sizes, and an address far past a function is data. */
#define LARGEST_FUNCTION ((uint64_t)256 * 1024)
#define USUAL_COUNT ((size_t)160 * 1024)
/* A large kernel with its modules has 20 MiB. */
#define LARGEST_FILE ((size_t)128 << 20)
#define SHORTEST_LINE (sizeof "1 t \n" - 1)
/* Most names are shorter, and a copy of a fixed size has no branch to mispredict. */
#define WIDE_COPY 64
#define CHECK_PREFIX "__cfi_"
#define PREFIX_SIZE 6

struct symbol {
    uint64_t address;
    uint32_t name; /* an offset into names, which also keeps the order of the file */
} __attribute__((packed));

struct symbols {
    GArray *entries;
    GString *names;
};

/* Where the symbols of a block of lines go. Both arrays have room for them. */
struct filling {
    struct symbol *entry;
    char *names;
    size_t names_size;
    size_t checked_size; /* of what follows CHECK_PREFIX in the last name, with the terminator */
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

/* Of eight hexadecimal digits. Other bytes give a number too, which does no harm. */
static inline uint64_t value_of_digits(const char *digits)
{
    uint64_t word;

    memcpy(&word, digits, sizeof word);
    word = GUINT64_FROM_BE(word);
    word = (word & UINT64_C(0x0f0f0f0f0f0f0f0f)) + (word >> 6 & UINT64_C(0x0101010101010101)) * 9;
    word = (word | word >> 4) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word | word >> 8) & UINT64_C(0x0000ffff0000ffff);
    return (word | word >> 16) & UINT32_MAX;
}

/* With control-flow integrity each function follows a symbol "__cfi_NAME", whose text it shares. */
static inline uint32_t add_name(struct filling *filling, const char *name, size_t length)
{
    char *const at = filling->names + filling->names_size;

    if (filling->checked_size == length + 1 && memcmp(at - length - 1, name, length) == 0) {
        filling->checked_size = 0;
        return (uint32_t)(filling->names_size - length - 1);
    }
    memcpy(at, name, WIDE_COPY);
    if (length > WIDE_COPY)
        memcpy(at, name, length);
    at[length] = '\0';
    filling->names_size += length + 1;
    filling->checked_size = length > PREFIX_SIZE && memcmp(name, CHECK_PREFIX, PREFIX_SIZE) == 0
                                ? length + 1 - PREFIX_SIZE
                                : 0;
    return (uint32_t)(at - filling->names);
}

/* Takes "ADDRESS TYPE NAME[\t[MODULE]]" if it is code. A newline is at `end`. */
static void add_line(struct filling *filling, const char *line, const char *end)
{
    uint64_t address = 0;

    if (end - line > 18 && line[16] == ' ' && line[8] != ' ') {
        address = value_of_digits(line) << 32 | value_of_digits(line + 8);
        line += 16;
    }
    for (; g_ascii_isxdigit(*line); line++)
        address = address << 4 | (uint64_t)((*line & 0xf) + (*line >> 6) * 9);
    if (!address || line[0] != ' ' || ((line[1] | 0x20) != 't' && (line[1] | 0x20) != 'w') ||
        line[2] != ' ')
        return;
    const char *name = line + 3;
    /* Padding before functions is half of a modern table, and never runs. */
    if (end - name >= PREFIX_SIZE && memcmp(name, "__pfx_", PREFIX_SIZE) == 0)
        return;
    end -= end[-1] == '\r';
    const char *tab = end[-1] == ']' ? memchr(name, '\t', (size_t)(end - name)) : NULL;
    const size_t length = MIN((size_t)((tab ? tab : end) - name), LONGEST_SYMBOL - 1);
    *filling->entry++ = (struct symbol){address, add_name(filling, name, length)};
}

/* Returns where the unfinished line begins. WIDE_COPY bytes past `end` may be read. */
static const char *add_block(struct symbols *symbols, const char *line, const char *end)
{
    const guint count = symbols->entries->len;
    const size_t names_size = symbols->names->len;
    const size_t size = (size_t)(end - line);

    g_array_set_size(symbols->entries, count + (guint)(size / SHORTEST_LINE));
    g_string_set_size(symbols->names, names_size + size + WIDE_COPY);
    struct filling filling = {symbol_at(symbols, count), symbols->names->str, names_size, 0};
    for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1)
        add_line(&filling, line, next);
    g_array_set_size(symbols->entries, (guint)(filling.entry - symbol_at(symbols, 0)));
    g_string_truncate(symbols->names, filling.names_size);
    return line;
}

static bool add_lines(struct symbols *symbols, FILE *kallsyms, GError **error)
{
    g_autofree char *block = g_malloc0(2 * SYMBOLS_BLOCK_SIZE + WIDE_COPY);
    size_t kept = 0;
    size_t total = 0;

    for (size_t size; (size = fread(block + kept, 1, SYMBOLS_BLOCK_SIZE, kallsyms));) {
        const char *const end = block + kept + size;

        if ((total += size) > LARGEST_FILE)
            return fail(error, EFBIG, "is larger than the limit of %zu MiB", LARGEST_FILE >> 20);
        const char *const rest = add_block(symbols, block, end);
        /* A line as long as a block is no symbol. */
        kept = (size_t)(end - rest) % SYMBOLS_BLOCK_SIZE;
        memmove(block, rest, kept);
    }
    /* With part of the table, addresses would get the names of other functions. */
    if (ferror(kallsyms))
        return fail(error, EIO, "cannot be read: %s", g_strerror(errno));
    block[kept] = '\n';
    add_block(symbols, block, block + kept + 1);
    return symbols->entries->len || fail(error, EPERM, "shows no addresses");
}

/* The kernel's own symbols are in order. Those of modules, which follow, are not. */
static void sort_symbols(struct symbols *symbols)
{
    const uint32_t count = symbols->entries->len;
    uint32_t sorted = 1;

    while (sorted < count &&
           symbol_at(symbols, sorted - 1)->address <= symbol_at(symbols, sorted)->address)
        sorted++;
    if (sorted >= count)
        return;
    uint32_t left = count - sorted;
    g_autofree struct symbol *rest = g_memdup2(symbol_at(symbols, sorted), left * sizeof *rest);
    qsort(rest, left, sizeof *rest, compare_symbols);
    for (uint32_t to = count; left;)
        *symbol_at(symbols, --to) =
            sorted && compare_symbols(symbol_at(symbols, sorted - 1), &rest[left - 1]) > 0
                ? *symbol_at(symbols, --sorted)
                : rest[--left];
}

struct symbols *symbols_read(FILE *kallsyms, GError **error)
{
    struct symbols *symbols = g_new(struct symbols, 1);

    /* Room for a usual kernel, of which only what is used is ever touched. */
    symbols->entries = g_array_sized_new(false, false, sizeof(struct symbol), USUAL_COUNT);
    symbols->names = g_string_sized_new(USUAL_COUNT * 24);
    if (!add_lines(symbols, kallsyms, error)) {
        symbols_free(symbols);
        return NULL;
    }
    sort_symbols(symbols);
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
