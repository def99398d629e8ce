#include "services/kallsyms.h"

#include <fcntl.h>
#include <unistd.h>

/* kallsyms has no sizes, and an address far past a function is data. */
#define MAX_FUNCTION_SIZE ((uint64_t)256 * 1024)
#define USUAL_COUNT ((size_t)160 * 1024)
/* A large kernel with its modules has 20 MiB. */
#define MAX_FILE_SIZE ((size_t)128 << 20)
#define SHORTEST_LINE (sizeof "1 t \n" - 1)
/* Most names are shorter, and a copy of a fixed size has no branch to mispredict. */
#define WIDE_COPY 64
#define CHECK_PREFIX "__cfi_"
#define PREFIX_SIZE 6
#define READ_SIZE ((size_t)32 * 1024)
/* Modules are loaded in whole pages, of this size at least. */
#define MIN_PAGE_SIZE UINT64_C(4096)

struct symbol {
    uint64_t address;
    uint32_t name; /* an offset into names, which also keeps the order of the file */
} __attribute__((packed));

/* Consecutive lines of one module. */
struct module_lines {
    uint32_t first_name;
    const char *module; /* empty for the kernel's own image */
};

struct kallsyms {
    GArray *entries;
    GString *names;
    GArray *modules;
    GStringChunk *module_names;
    enum kallsyms_part part;
};

/* Where the symbols of a block of lines go. Both arrays have room for them. */
struct filling {
    struct kallsyms *table;
    struct symbol *entry;
    char *names;
    size_t names_size;
    size_t checked_size; /* of what follows CHECK_PREFIX in the last name, with the terminator */
};

static struct symbol *symbol_at(const struct kallsyms *table, uint32_t index)
{
    return &g_array_index(table->entries, struct symbol, index);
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

static void note_module(struct filling *filling, const char *name, size_t length)
{
    GArray *modules = filling->table->modules;
    const char *last = g_array_index(modules, struct module_lines, modules->len - 1).module;

    if (strlen(last) == length && memcmp(last, name, length) == 0)
        return;
    const struct module_lines lines = {
        (uint32_t)filling->names_size,
        g_string_chunk_insert_len(filling->table->module_names, name, (gssize)length)};
    g_array_append_val(modules, lines);
    filling->checked_size = 0;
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
    if (tab)
        note_module(filling, tab + 1, (size_t)(end - tab - 1));
    else if (filling->table->part == KALLSYMS_LOADABLE)
        return;
    else if (filling->table->modules->len > 1)
        note_module(filling, "", 0);
    const size_t length = MIN((size_t)((tab ? tab : end) - name), PROBESD_MAX_SYMBOL_SIZE - 1);
    *filling->entry++ = (struct symbol){address, add_name(filling, name, length)};
}

/* Returns where the unfinished line begins. WIDE_COPY bytes past `end` may be read. */
static const char *add_block(struct kallsyms *table, const char *line, const char *end)
{
    const guint count = table->entries->len;
    const size_t names_size = table->names->len;
    const size_t size = (size_t)(end - line);

    g_array_set_size(table->entries, count + (guint)(size / SHORTEST_LINE));
    g_string_set_size(table->names, names_size + size + WIDE_COPY);
    struct filling filling = {table, symbol_at(table, count), table->names->str, names_size, 0};
    for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1)
        add_line(&filling, line, next);
    g_array_set_size(table->entries, (guint)(filling.entry - symbol_at(table, 0)));
    g_string_truncate(table->names, filling.names_size);
    return line;
}

static bool add_lines(struct kallsyms *table, probesd_read_fn *read, void *data, GError **error)
{
    g_autofree char *block = g_malloc0(2 * READ_SIZE + WIDE_COPY);
    size_t kept = 0;
    size_t total = 0;

    for (ptrdiff_t size; (size = read(data, block + kept, READ_SIZE));) {
        /* With part of the table, addresses would get the names of other functions. */
        if (size < 0)
            return fail(error, EIO, "cannot be read: %s", g_strerror(errno));
        if ((total += (size_t)size) > MAX_FILE_SIZE)
            return fail(error, EFBIG, "is larger than the limit of %zu MiB", MAX_FILE_SIZE >> 20);
        const char *const end = block + kept + size;
        const char *const rest = add_block(table, block, end);
        /* A line as long as a block is no symbol. */
        kept = (size_t)(end - rest) % READ_SIZE;
        memmove(block, rest, kept);
    }
    block[kept] = '\n';
    add_block(table, block, block + kept + 1);
    return table->entries->len || fail(error, EPERM, "shows no addresses");
}

/* The kernel's own symbols are in order. Those of modules, which follow, are not. */
static void sort_symbols(struct kallsyms *table)
{
    const uint32_t count = table->entries->len;
    uint32_t sorted = 1;

    while (sorted < count &&
           symbol_at(table, sorted - 1)->address <= symbol_at(table, sorted)->address)
        sorted++;
    if (sorted >= count)
        return;
    uint32_t left = count - sorted;
    g_autofree struct symbol *rest = g_memdup2(symbol_at(table, sorted), left * sizeof *rest);
    qsort(rest, left, sizeof *rest, compare_symbols);
    for (uint32_t to = count; left;)
        *symbol_at(table, --to) =
            sorted && compare_symbols(symbol_at(table, sorted - 1), &rest[left - 1]) > 0
                ? *symbol_at(table, --sorted)
                : rest[--left];
}

struct kallsyms *kallsyms_read(probesd_read_fn *read, void *data, enum kallsyms_part part,
                               GError **error)
{
    struct kallsyms *table = g_atomic_rc_box_new0(struct kallsyms);
    const struct module_lines image = {0, ""};

    /* Room for a usual kernel, of which only what is used is ever touched. */
    table->entries = g_array_sized_new(false, false, sizeof(struct symbol), USUAL_COUNT);
    table->names = g_string_sized_new(USUAL_COUNT * 24);
    table->modules = g_array_append_val(g_array_new(false, false, sizeof image), image);
    table->module_names = g_string_chunk_new(1024);
    table->part = part;
    if (!add_lines(table, read, data, error)) {
        kallsyms_unref(table);
        return NULL;
    }
    sort_symbols(table);
    return table;
}

static ptrdiff_t read_descriptor(void *fd, char *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(read(*(const int *)fd, bytes, size));
}

struct kallsyms *kallsyms_read_running(enum kallsyms_part part, GError **error)
{
    int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        fail(error, EIO, "cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    struct kallsyms *table = kallsyms_read(read_descriptor, &fd, part, error);
    close(fd);
    return table;
}

struct kallsyms *kallsyms_ref(struct kallsyms *table)
{
    return g_atomic_rc_box_acquire(table);
}

static void clear_table(void *data)
{
    struct kallsyms *table = data;

    g_array_unref(table->entries);
    g_string_free(table->names, true);
    g_array_unref(table->modules);
    g_string_chunk_free(table->module_names);
}

void kallsyms_unref(struct kallsyms *table)
{
    if (table)
        g_atomic_rc_box_release_full(table, clear_table);
}

uint32_t kallsyms_count(const struct kallsyms *table)
{
    return table->entries->len;
}

uint64_t kallsyms_lowest_address(const struct kallsyms *table)
{
    return symbol_at(table, 0)->address;
}

static const char *module_of(const struct kallsyms *table, const struct symbol *symbol)
{
    const struct module_lines *lines = &g_array_index(table->modules, struct module_lines, 0);

    for (size_t count = table->modules->len; count > 1; count -= count / 2)
        if (lines[count / 2].first_name <= symbol->name)
            lines += count / 2;
    return lines->module;
}

/* kallsyms gives no sizes, and what follows a module or a BPF program may be code that it lacks. */
static uint64_t sure_size(const struct kallsyms *table, const struct symbol *symbol,
                          const char *module, const struct symbol *next)
{
    const char *name = table->names->str + symbol->name;

    if (!*module)
        return strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0 ? 0
                                                                              : MAX_FUNCTION_SIZE;
    if (strcmp(module, "[bpf]") == 0)
        return 1;
    if (next && strcmp(module_of(table, next), module) == 0)
        return MAX_FUNCTION_SIZE;
    return MIN_PAGE_SIZE - symbol->address % MIN_PAGE_SIZE;
}

bool kallsyms_find(const struct kallsyms *table, uint64_t address,
                   struct probesd_kernel_symbol *symbol, bool *is_loadable)
{
    uint32_t id = 0;

    for (uint32_t end = table->entries->len; id < end;) {
        const uint32_t middle = id + (end - id) / 2;

        if (symbol_at(table, middle)->address <= address)
            id = middle + 1;
        else
            end = middle;
    }
    if (!id)
        return false;
    const struct symbol *next = id < table->entries->len ? symbol_at(table, id) : NULL;
    /* Of several names for one address, the kernel prints the first. */
    while (id > 1 && symbol_at(table, id - 2)->address == symbol_at(table, id - 1)->address)
        id--;
    const struct symbol *found = symbol_at(table, id - 1);
    const char *module = module_of(table, found);

    *symbol = (struct probesd_kernel_symbol){table->names->str + found->name, found->address, id};
    *is_loadable = *module;
    return address - found->address < sure_size(table, found, module, next);
}
