#include "services/elf/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum {
    MAX_UNITS = 32 * 1024,
    MAX_DEPTH = 64,
    /* Entries and ranges that are looked at, to index a unit and to answer for one address. */
    MAX_INDEX_STEPS = 2000 * 1000,
    MAX_SEARCH_STEPS = 100 * 1000,
    /* libdw expands each byte of a line program to as much as a whole row. */
    MAX_LINE_PROGRAM_SIZE = 2 << 20,
    /* About what libdw allocates for each. */
    UNIT_MEMORY = 1024,
    ROW_MEMORY = 64,
};

struct code_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Off offset; /* of a unit's or a function's entry */
};

struct unit {
    GArray *functions; /* of struct code_range */
    bool has_lines;
};

struct dwarf_file {
    ElfFile *file;
    Dwarf *dwarf;
    Elf_Scn *lines;
};

struct debug_info {
    struct dwarf_file own;
    struct dwarf_file shared;
    GArray *unit_ranges;
    GHashTable *units; /* those that have been asked for, by offset */
    size_t memory;
    long steps_left;
};

static uint64_t expanded_size(Elf_Scn *section, const GElf_Shdr *header, const char *name)
{
    GElf_Chdr compression;

    if (header->sh_size > MAX_SECTION_SIZE)
        return header->sh_size;
    if (header->sh_flags & SHF_COMPRESSED)
        return gelf_getchdr(section, &compression) ? MAX(compression.ch_size, header->sh_size)
                                                   : UINT64_MAX;
    return name[1] == 'z' ? MAX((uint64_t)dwelf_scn_gnu_compressed_size(section), header->sh_size)
                          : header->sh_size;
}

/* libdw would load every section that it knows, and open whatever file a link names. So the others
 * are hidden from it. Returns whether the rest fit in `room`, which it reduces. */
static bool choose_sections(struct dwarf_file *dwarf, size_t *room)
{
    static const char *const needed[] = {"abbrev", "addr",     "info", "line",        "line_str",
                                         "ranges", "rnglists", "str",  "str_offsets", NULL};
    const ElfFile *file = dwarf->file;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_section_name(file, &header) : NULL;

        if (!name)
            return false;
        const bool is_dwarf =
            g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_");
        if (is_dwarf && header.sh_type != SHT_NOBITS &&
            g_strv_contains(needed, strchr(name, '_') + 1)) {
            const uint64_t size = expanded_size(section, &header, name);

            if (size > *room)
                return false;
            *room -= (size_t)size;
            if (!dwarf->lines && g_str_has_suffix(name, "_line"))
                dwarf->lines = section;
        } else if (elf_ndxscn(section) != file->layout.header.e_shstrndx) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
    return true;
}

static bool open_dwarf(struct debug_info *info, struct dwarf_file *dwarf, size_t room)
{
    const size_t most = MIN(room, MAX_SECTION_SIZE) - info->memory;
    size_t left = most;

    if (!dwarf->file || !choose_sections(dwarf, &left) ||
        !(dwarf->dwarf = dwarf_begin_elf(dwarf->file->elf, DWARF_C_READ, NULL)))
        return false;
    elf_file_detach(dwarf->file);
    info->memory += most - left;
    return true;
}

static void close_dwarf(struct dwarf_file *dwarf)
{
    dwarf_end(dwarf->dwarf);
    elf_file_free(dwarf->file);
    *dwarf = (struct dwarf_file){0};
}

static void add_ranges(struct debug_info *info, GArray *ranges, Dwarf_Die *die)
{
    struct code_range range = {.offset = dwarf_dieoffset(die)};
    Dwarf_Addr base;

    for (ptrdiff_t next = 0; info->steps_left-- > 0 &&
                             (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        /* Linkers put the code that they have dropped at 0 or 1. */
        if (range.start > 1 && range.start < range.end)
            g_array_append_val(ranges, range);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left;
    const struct code_range *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->offset < b->offset) - (a->offset > b->offset);
}

static bool find_entry(const struct debug_info *info, GArray *ranges, uint64_t address,
                       Dwarf_Die *die)
{
    if (!ranges->len)
        return false;
    const struct code_range *range = &g_array_index(ranges, struct code_range, 0);
    for (size_t count = ranges->len; count > 1; count -= count / 2)
        if (range[count / 2].start <= address)
            range += count / 2;
    return range->start <= address && address < range->end &&
           dwarf_offdie(info->own.dwarf, range->offset, die);
}

/* .debug_aranges would be quicker, but Clang writes none. */
static void index_units(struct debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;

    info->steps_left = MAX_INDEX_STEPS;
    for (int count = 0; count < MAX_UNITS &&
                        dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;
         count++) {
        info->memory += UNIT_MEMORY;
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_ranges(info, info->unit_ranges, &die);
    }
    g_array_sort(info->unit_ranges, compare_ranges);
    info->memory += info->unit_ranges->len * sizeof(struct code_range);
}

static void free_unit(void *data)
{
    struct unit *unit = data;

    g_array_unref(unit->functions);
    g_free(unit);
}

struct debug_info *debug_info_read(ElfFile *file, const struct file_place *place, size_t room)
{
    struct debug_info *info = g_new0(struct debug_info, 1);
    GElf_Shdr header;

    info->unit_ranges = g_array_new(false, false, sizeof(struct code_range));
    info->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
    info->own.file = file;
    if (!elf_file_section(file, ".debug_info", &header) &&
        !elf_file_section(file, ".zdebug_info", &header)) {
        info->own.file = debug_file_find(file, place);
        elf_file_free(file);
    }
    info->shared.file = info->own.file ? debug_file_find_shared(info->own.file, place) : NULL;
    if (!open_dwarf(info, &info->own, room)) {
        debug_info_free(info);
        return NULL;
    }
    if (open_dwarf(info, &info->shared, room))
        dwarf_setalt(info->own.dwarf, info->shared.dwarf);
    else
        close_dwarf(&info->shared);
    index_units(info);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    close_dwarf(&info->own);
    close_dwarf(&info->shared);
    g_array_unref(info->unit_ranges);
    g_hash_table_unref(info->units);
    g_free(info);
}

size_t debug_info_memory(const struct debug_info *info)
{
    return info->memory;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

/* Functions may be anywhere: in namespaces, in classes, and in other functions. */
static void index_functions(struct debug_info *info, GArray *functions, Dwarf_Die *parent,
                            int depth)
{
    Dwarf_Die die;

    if (depth == MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        const int tag = dwarf_tag(&die);

        if (tag == DW_TAG_subprogram)
            add_ranges(info, functions, &die);
        if (tag != DW_TAG_inlined_subroutine)
            index_functions(info, functions, &die, depth + 1);
    } while (info->steps_left-- > 0 && dwarf_siblingof(&die, &die) == 0);
}

static bool read_lines(struct debug_info *info, Dwarf_Die *die)
{
    const Elf_Data *programs = elf_getdata(info->own.lines, NULL);
    const uint64_t offset = number_of(die, DW_AT_stmt_list, UINT64_MAX);
    Dwarf_Lines *rows;
    uint32_t size;
    size_t count;

    if (!programs || offset >= programs->d_size || programs->d_size - offset < sizeof size)
        return false;
    memcpy(&size, (const char *)programs->d_buf + offset, sizeof size);
    if (size > MAX_LINE_PROGRAM_SIZE || dwarf_getsrclines(die, &rows, &count) != 0)
        return false;
    info->memory += count * ROW_MEMORY;
    return true;
}

static const struct unit *get_unit(struct debug_info *info, Dwarf_Die *die, size_t room)
{
    void *const key = GSIZE_TO_POINTER(dwarf_dieoffset(die));
    struct unit *unit = g_hash_table_lookup(info->units, key);

    if (unit || !room)
        return unit;
    unit = g_new(struct unit, 1);
    unit->functions = g_array_new(false, false, sizeof(struct code_range));
    unit->has_lines = read_lines(info, die);
    info->steps_left = MAX_INDEX_STEPS;
    index_functions(info, unit->functions, die, 0);
    g_array_sort(unit->functions, compare_ranges);
    info->memory += unit->functions->len * sizeof(struct code_range) + (size_t)8 * UNIT_MEMORY;
    g_hash_table_insert(info->units, key, unit);
    return unit;
}

static bool holds(struct debug_info *info, Dwarf_Die *die, uint64_t address)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t next = 0;
         info->steps_left-- > 0 && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start <= address && address < end)
            return true;
    return false;
}

/* Moves `scope` to the next call within it that was inlined at `address`. */
static bool enter_inlined(struct debug_info *info, Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;

    for (int result = dwarf_child(scope, &die); result == 0 && info->steps_left-- > 0;) {
        const int tag = dwarf_tag(&die);

        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            !holds(info, &die, address)) {
            result = dwarf_siblingof(&die, &die);
            continue;
        }
        *scope = die;
        if (tag == DW_TAG_inlined_subroutine)
            return true;
        result = dwarf_child(scope, &die);
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* A linkage name has the namespace and the class. In C it is only an alias for the assembler. */
static const char *symbol_of(Dwarf_Die *function)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);

    if (!symbol)
        symbol = text_of(function, DW_AT_MIPS_linkage_name);
    return symbol && (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R"))
               ? symbol
               : text_of(function, DW_AT_name);
}

size_t debug_info_find(struct debug_info *info, uint64_t address, size_t room,
                       struct source_frame frames[MAX_INLINED])
{
    Dwarf_Die unit_die;
    Dwarf_Die scopes[MAX_INLINED] = {0};
    Dwarf_Files *files = NULL;
    int line = 0;

    const struct unit *unit = find_entry(info, info->unit_ranges, address, &unit_die)
                                  ? get_unit(info, &unit_die, room)
                                  : NULL;
    if (!unit)
        return 0;
    const bool has_function = find_entry(info, unit->functions, address, &scopes[0]);
    size_t count = 1;
    info->steps_left = MAX_SEARCH_STEPS;
    for (Dwarf_Die scope = scopes[0];
         has_function && count < MAX_INLINED && enter_inlined(info, &scope, address);)
        scopes[count++] = scope;

    Dwarf_Line *row = unit->has_lines ? dwarf_getsrc_die(&unit_die, address) : NULL;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit_die, DW_AT_comp_dir, &attribute));
    const char *file = dwarf_linesrc(row, NULL, NULL);
    dwarf_lineno(row, &line);
    if (unit->has_lines)
        dwarf_getsrcfiles(&unit_die, &files, NULL);
    /* Each inlined call says where in the next frame it was made. */
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *scope = &scopes[count - 1 - i];

        frames[i] = (struct source_frame){has_function ? symbol_of(scope) : NULL, directory, file,
                                          (uint32_t)line};
        if (i + 1 == count)
            break;
        file =
            dwarf_filesrc(files, (size_t)number_of(scope, DW_AT_call_file, SIZE_MAX), NULL, NULL);
        line = (int)number_of(scope, DW_AT_call_line, 0);
    }
    return count;
}
