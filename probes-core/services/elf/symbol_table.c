#include "services/elf/symbol_table.h"

#include <probesd/elf_functions.h>
#include <unistd.h>

/* In a version table, marks the versions that only old programs are bound to. */
#define VERSION_IS_HIDDEN 0x8000

enum {
    MAX_SYMBOLS = 1500000,
    /* How many symbols may lie within a function, and it still be found beyond them. */
    MAX_NESTED = 16,
    STUB_SIZE = 16,
    START_SIZE = 56,
    MAX_VDSO_SYMBOLS = 64,
    MAX_ALIASES = 16,
    SYMBOL_IS_DYNAMIC = 1 << 12,
};

/* One of a file's tables. */
struct source {
    const ElfFile *file;
    bool is_debug_file;
    bool is_dynamic;
    Elf_Data *symbols;
    Elf_Data *versions; /* or NULL */
    GElf_Shdr names;
    char *strings; /* a copy of them, if it is a debug file */
};

static struct elf_symbol *symbol_at(const struct symbol_table *table, guint index)
{
    return &g_array_index(table->symbols, struct elf_symbol, index);
}

static void add(struct symbol_table *table, struct elf_symbol symbol)
{
    if (table->symbols->len < MAX_SYMBOLS)
        g_array_append_val(table->symbols, symbol);
}

static Elf_Data *section_data(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = elf_file_section(file, name, header);

    return section && header->sh_size <= MAX_SYMBOLS * sizeof(GElf_Sym) ? elf_getdata(section, NULL)
                                                                        : NULL;
}

static bool open_source(struct symbol_table *table, struct source *source)
{
    const ElfFile *file = source->file;
    GElf_Shdr header;

    if (!file ||
        !(source->symbols =
              section_data(file, source->is_dynamic ? ".dynsym" : ".symtab", &header)) ||
        !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &source->names))
        return false;
    if (source->is_dynamic)
        source->versions = section_data(file, ".gnu.version", &header);
    if (!source->is_debug_file)
        return true;
    if (!(source->strings = read_range(file->fd, source->names.sh_offset, source->names.sh_size)))
        return false;
    g_ptr_array_add(table->strings, source->strings);
    table->memory += (size_t)source->names.sh_size;
    return true;
}

static void add_named(struct symbol_table *table, const struct source *source, uint64_t name,
                      struct elf_symbol symbol)
{
    if (!name || name >= source->names.sh_size)
        return;
    if (source->strings)
        symbol.name.text = source->strings + name;
    else
        symbol.name.offset = source->names.sh_offset + name;
    symbol.flags |= (source->strings ? 0U : SYMBOL_NAME_IS_IN_FILE) |
                    (source->is_dynamic ? SYMBOL_IS_DYNAMIC : 0U);
    add(table, symbol);
}

static void add_function(struct symbol_table *table, const struct source *source, int index,
                         const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    const bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    GElf_Versym version = 0;
    GElf_Shdr code;

    /* Assemblers give functions no type unless they are told to. */
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && (type != STT_NOTYPE || is_local)) ||
        !gelf_getshdr(elf_getscn(source->file->elf, symbol->st_shndx), &code) ||
        !(code.sh_flags & SHF_EXECINSTR) || symbol->st_value - code.sh_addr >= code.sh_size)
        return;
    /* Between two dynamic symbols there may be any number of functions. */
    const bool may_extend = !symbol->st_size && !source->is_dynamic;
    const uint64_t size =
        may_extend ? code.sh_addr + code.sh_size - symbol->st_value : symbol->st_size;

    gelf_getversym(source->versions, index, &version);
    add_named(table, source, symbol->st_name,
              (struct elf_symbol){
                  .address = symbol->st_value,
                  .size = (uint32_t)MIN(size, UINT32_MAX),
                  .flags = (type == STT_GNU_IFUNC ? PROBESD_FUNCTION_IS_INDIRECT : 0U) |
                           (version & VERSION_IS_HIDDEN ? PROBESD_FUNCTION_IS_OLD_VERSION : 0U) |
                           (is_local ? PROBESD_FUNCTION_IS_LOCAL : 0U) |
                           (may_extend ? SYMBOL_MAY_EXTEND : 0U)});
}

/* The stubs are at the end of their section, in the order of the slots that they jump through. */
static void add_stubs(struct symbol_table *table, const struct source *source)
{
    GElf_Shdr header;
    GElf_Rela slot;
    GElf_Sym symbol;
    Elf_Data *slots = section_data(source->file, ".rela.plt", &header);
    uint64_t last = 0;
    int count = 0;

    for (; gelf_getrela(slots, count, &slot); count++)
        last = MAX(last, slot.r_offset);
    if (!elf_file_section(source->file, ".plt.sec", &header) &&
        !elf_file_section(source->file, ".plt", &header))
        return;
    /* Any other size means stubs of another form. Up to two entries' worth of code comes first. */
    if (header.sh_size / STUB_SIZE - (uint64_t)count > 2)
        return;
    for (int i = 0; gelf_getrela(slots, i, &slot); i++) {
        const uint64_t from_end = (last - slot.r_offset) / sizeof(uint64_t) + 1;

        if (from_end <= (uint64_t)count &&
            gelf_getsym(source->symbols, (int)GELF_R_SYM(slot.r_info), &symbol))
            add_named(table, source, symbol.st_name,
                      (struct elf_symbol){header.sh_addr + header.sh_size - from_end * STUB_SIZE,
                                          .size = STUB_SIZE, .flags = SYMBOL_IS_STUB});
    }
}

static bool add_table(struct symbol_table *table, struct source source)
{
    const guint count = table->symbols->len;
    GElf_Sym symbol;

    if (!open_source(table, &source))
        return false;
    for (int i = 0; gelf_getsym(source.symbols, i, &symbol); i++)
        add_function(table, &source, i, &symbol);
    if (source.is_dynamic)
        add_stubs(table, &source);
    return table->symbols->len > count;
}

static void add_go_functions(struct symbol_table *table)
{
    struct go_function function;

    for (uint32_t i = 0; i < go_function_count(table->go); i++)
        if (go_function_at(table->go, i, &function))
            add(table,
                (struct elf_symbol){function.address, {function.name}, (uint32_t)function.size, 0});
}

/* A stripped program still says where it starts, and on x86-64 that code passes main to the C
 * library as its first argument. Their sizes come from their rules for unwinding. */
static void add_start(struct symbol_table *table, const ElfFile *file)
{
    const uint64_t entry = file->layout.header.e_entry;
    uint8_t code[START_SIZE];
    int32_t operand;

    if (!entry || !layout_read(&file->layout, file->fd, entry, code, sizeof code))
        return;
    add(table, (struct elf_symbol){entry, {"_start"}, 0, SYMBOL_IS_IMPLIED});
    /* "lea main(%rip), %rdi" or "mov $main, %rdi", and then an indirect call. */
    for (size_t at = 0; file->layout.header.e_machine == EM_X86_64 && at + 9 <= sizeof code; at++) {
        const bool is_relative = memcmp(code + at, "\x48\x8d\x3d", 3) == 0;

        memcpy(&operand, code + at + 3, sizeof operand);
        if ((is_relative || memcmp(code + at, "\x48\xc7\xc7", 3) == 0) &&
            (memcmp(code + at + 7, "\xff\x15", 2) == 0 ||
             memcmp(code + at + 7, "\x67\xe8", 2) == 0))
            add(table, (struct elf_symbol){(is_relative ? entry + at + 7 : 0) + (uint64_t)operand,
                                           {"main"},
                                           0,
                                           SYMBOL_IS_IMPLIED});
    }
}

/* In x86-64's vdso, a function may be only a jump to one that has no symbol. */
static void add_jump_targets(struct symbol_table *table, const ElfFile *file)
{
    const guint count = table->symbols->len;
    struct symbol_name name;
    uint8_t jump[5];
    int32_t distance;

    for (guint i = 0; i < count && count < MAX_VDSO_SYMBOLS; i++) {
        const struct elf_symbol *symbol = symbol_at(table, i);
        const uint64_t end = symbol->address + symbol->size;

        if (symbol->size - sizeof jump > 4 || !symbol_read_name(table, symbol, file->fd, &name) ||
            !g_str_has_prefix(name.text, "__vdso_") ||
            !layout_read(&file->layout, file->fd, end - sizeof jump, jump, sizeof jump) ||
            jump[0] != 0xe9)
            continue;
        memcpy(&distance, jump + 1, sizeof distance);
        add(table, (struct elf_symbol){end + (uint64_t)distance, symbol->name, 0,
                                       symbol->flags | SYMBOL_IS_IMPLIED});
    }
}

static void add_implied(struct symbol_table *table, const ElfFile *file)
{
    add_jump_targets(table, file);
    if (table->go)
        add_go_functions(table);
    else
        add_start(table, file);
}

/* The lowest is best. */
static unsigned rank_of(const struct elf_symbol *symbol)
{
    return (symbol->flags & SYMBOL_MAY_EXTEND || !symbol->size ? 8U : 0U) +
           (symbol->flags & PROBESD_FUNCTION_IS_LOCAL ? 4U : 0U) +
           (symbol->flags & SYMBOL_IS_DYNAMIC ? 0U : 2U) +
           (symbol->flags & PROBESD_FUNCTION_IS_OLD_VERSION ? 1U : 0U);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct elf_symbol *a = left;
    const struct elf_symbol *b = right;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (int)rank_of(a) - (int)rank_of(b);
}

static void sort_symbols(struct symbol_table *table)
{
    uint64_t next = UINT64_MAX;

    g_array_sort(table->symbols, compare_symbols);
    for (guint i = table->symbols->len; i--;) {
        struct elf_symbol *symbol = symbol_at(table, i);

        if (symbol->flags & SYMBOL_MAY_EXTEND)
            symbol->size = (uint32_t)MIN(symbol->size, next - symbol->address);
        if (i && symbol_at(table, i - 1)->address != symbol->address)
            next = symbol->address;
    }
}

struct symbol_table *symbol_table_read(const ElfFile *file, const struct file_place *place)
{
    struct symbol_table *table = g_new0(struct symbol_table, 1);

    table->symbols = g_array_new(false, false, sizeof(struct elf_symbol));
    table->strings = g_ptr_array_new_with_free_func(g_free);
    table->go = go_table_read(file);
    add_table(table, (struct source){.file = file, .is_dynamic = true});
    if (!add_table(table, (struct source){.file = file})) {
        g_autoptr(ElfFile) debug = debug_file_find(file, place);
        const bool has_full_table =
            add_table(table, (struct source){.file = debug, .is_debug_file = true});
        g_autoptr(ElfFile) packed = has_full_table ? NULL : debug_file_unpack(file);

        if (!has_full_table &&
            !add_table(table, (struct source){.file = packed, .is_debug_file = true}))
            add_implied(table, file);
    }
    sort_symbols(table);
    table->memory += table->symbols->len * sizeof(struct elf_symbol) +
                     (table->go ? go_table_memory(table->go) : 0);
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    g_array_unref(table->symbols);
    g_ptr_array_unref(table->strings);
    g_clear_pointer(&table->go, go_table_free);
    g_free(table);
}

bool symbol_read_name(const struct symbol_table *table, const struct elf_symbol *symbol, int fd,
                      struct symbol_name *name)
{
    const size_t most = sizeof name->text - 1;
    ssize_t size;

    if (symbol->flags & SYMBOL_NAME_IS_IN_FILE) {
        size = pread(fd, name->text, most, (off_t)symbol->name.offset);
    } else {
        size = (ssize_t)strnlen(symbol->name.text, most);
        memcpy(name->text, symbol->name.text, (size_t)size);
    }
    name->text[MAX(size, 0)] = '\0';
    /* The default version follows "@@". */
    char *version = table->go ? NULL : strchr(name->text, '@');
    name->is_old_version =
        symbol->flags & PROBESD_FUNCTION_IS_OLD_VERSION || (version && version[1] != '@');
    if (version)
        *version = '\0';
    return name->text[0];
}

/* Of the best kind, the plainest: malloc, not __libc_malloc. */
static const struct elf_symbol *best_alias(const struct symbol_table *table, int fd,
                                           const struct elf_symbol *first)
{
    const struct elf_symbol *end = symbol_at(table, table->symbols->len);
    const struct elf_symbol *best = first;
    size_t lowest = SIZE_MAX;
    struct symbol_name name;
    size_t count = 1;

    while (count < MAX_ALIASES && first + count < end && compare_symbols(first, first + count) == 0)
        count++;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (first[i].size != first->size || !symbol_read_name(table, &first[i], fd, &name))
            continue;
        const size_t cost = strlen(name.text) + (name.text[0] == '_' ? MAX_SYMBOL_SIZE : 0U);
        if (cost < lowest)
            best = &first[i];
        lowest = MIN(lowest, cost);
    }
    return best;
}

const struct elf_symbol *symbol_table_find(const struct symbol_table *table, int fd,
                                           uint64_t address)
{
    const struct elf_symbol *found = NULL;
    guint after = 0;

    for (guint end = table->symbols->len; after < end;) {
        const guint middle = after + (end - after) / 2;

        if (symbol_at(table, middle)->address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    for (guint i = after; i-- && (found || after - i <= MAX_NESTED);) {
        const struct elf_symbol *symbol = symbol_at(table, i);

        if (found && symbol->address != found->address)
            break;
        if (address - symbol->address < MAX(symbol->size, 1))
            found = symbol;
    }
    return found ? best_alias(table, fd, found) : NULL;
}
