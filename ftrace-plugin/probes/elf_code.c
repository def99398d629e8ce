#include "probes/elf_code.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

enum {
    MAX_FUNCTION_SIZE = 4 << 20,
    /* The one that compilers use. */
    USUAL_FDE_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
};

struct elf_code {
    int fd;
    Elf *elf;
    Dwarf_CFI *cfi; /* or NULL */
    const struct instruction_set *architecture;
    void *decoder;
    GArray *segments; /* the executable ones, as GElf_Phdr */
    GArray *stubs;    /* the PLT sections, as ranges */
    GArray *ranges;
    bool is_sorted;
    GByteArray *bytes; /* those of `loaded` */
    struct code_bytes loaded;
};

/* A CIE's augmentation data has an item for each letter, and that of R is the last. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
    return g_str_has_suffix(cie->augmentation, "R") && cie->augmentation_data_size &&
           cie->augmentation_data[cie->augmentation_data_size - 1] == USUAL_FDE_ENCODING;
}

static void add_unwind_ranges(ElfCode *code, Elf_Data *frames, uint64_t address)
{
    const unsigned char *ident = (const unsigned char *)elf_getident(code->elf, NULL);
    Dwarf_CFI_Entry entry;
    Dwarf_CFI_Entry common;

    for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, frames, true, at, &next, &entry) == 0;
         at = next) {
        int32_t numbers[2];

        if (dwarf_cfi_cie_p(&entry) ||
            entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof numbers ||
            dwarf_next_cfi(ident, frames, true, entry.fde.CIE_pointer, &(Dwarf_Off){0}, &common) ||
            !dwarf_cfi_cie_p(&common) || !has_usual_encoding(&common.cie))
            continue;
        memcpy(numbers, entry.fde.start, sizeof numbers);
        const uint64_t start =
            address + (uint64_t)(entry.fde.start - (uint8_t *)frames->d_buf) + (uint64_t)numbers[0];
        const struct code_range range = {start, start + (uint32_t)numbers[1], true,
                                         strchr(common.cie.augmentation, 'L') != NULL};
        g_array_append_val(code->ranges, range);
    }
}

static void read_sections(ElfCode *code)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(code->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(code->elf, names, header.sh_name) : NULL;
        Elf_Data *frames = g_strcmp0(name, ".eh_frame") == 0 ? elf_rawdata(section, NULL) : NULL;

        if (frames && frames->d_buf)
            add_unwind_ranges(code, frames, header.sh_addr);
        if (name && (g_str_has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0))
            g_array_append_vals(code->stubs,
                                &(struct code_range){.start = header.sh_addr,
                                                     .end = header.sh_addr + header.sh_size},
                                1);
    }
}

static void choose_architecture(ElfCode *code, const GElf_Ehdr *header)
{
    static const struct instruction_set *const known[] = {&x86_64_instructions,
                                                          &arm64_instructions};

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (header->e_machine == known[i]->elf_machine && header->e_ident[EI_CLASS] == ELFCLASS64 &&
            header->e_ident[EI_DATA] == ELFDATA2LSB &&
            (!known[i]->open_decoder || (code->decoder = known[i]->open_decoder())))
            code->architecture = known[i];
}

ElfCode *elf_code_open(int fd, GError **error)
{
    GElf_Ehdr header;
    GElf_Phdr segment;

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!gelf_getehdr(elf, &header)) {
        elf_end(elf);
        fail(error, EINVAL, "it is not an ELF file");
        return NULL;
    }
    ElfCode *code = g_new(ElfCode, 1);
    *code = (ElfCode){.fd = fd,
                      .elf = elf,
                      .cfi = dwarf_getcfi_elf(elf),
                      .segments = g_array_new(false, false, sizeof segment),
                      .stubs = g_array_new(false, false, sizeof(struct code_range)),
                      .ranges = g_array_new(false, false, sizeof(struct code_range)),
                      .bytes = g_byte_array_new()};
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(code->segments, segment);
    choose_architecture(code, &header);
    read_sections(code);
    return code;
}

void elf_code_free(ElfCode *code)
{
    if (code->decoder)
        code->architecture->close_decoder(code->decoder);
    dwarf_cfi_end(code->cfi);
    elf_end(code->elf);
    g_array_unref(code->segments);
    g_array_unref(code->stubs);
    g_array_unref(code->ranges);
    g_byte_array_unref(code->bytes);
    g_free(code);
}

const struct instruction_set *elf_code_architecture(const ElfCode *code)
{
    return code->architecture;
}

static bool translate(const ElfCode *code, bool is_offset, uint64_t place, uint64_t *translated)
{
    for (guint i = 0; i < code->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(code->segments, GElf_Phdr, i);
        const uint64_t within = place - (is_offset ? segment->p_offset : segment->p_vaddr);

        *translated = within + (is_offset ? segment->p_vaddr : segment->p_offset);
        if (within < segment->p_filesz)
            return true;
    }
    return false;
}

bool elf_code_address(const ElfCode *code, uint64_t file_offset, uint64_t *address)
{
    return translate(code, true, file_offset, address);
}

bool elf_code_offset(const ElfCode *code, uint64_t address, uint64_t *file_offset)
{
    return translate(code, false, address, file_offset);
}

void elf_code_add_symbol(ElfCode *code, uint64_t address, uint64_t size)
{
    if (size)
        g_array_append_vals(code->ranges,
                            &(struct code_range){.start = address, .end = address + size}, 1);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left;
    const struct code_range *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

/* A function has a symbol and unwind rules, and assembly may have several entries into one body. */
static void merge_ranges(GArray *ranges)
{
    struct code_range *const all = &g_array_index(ranges, struct code_range, 0);
    guint count = 0;

    g_array_sort(ranges, compare_ranges);
    for (guint i = 0; i < ranges->len; i++) {
        if (!count || all[i].start >= all[count - 1].end) {
            all[count++] = all[i];
            continue;
        }
        all[count - 1].end = MAX(all[count - 1].end, all[i].end);
        all[count - 1].has_unwind_rules |= all[i].has_unwind_rules;
        all[count - 1].has_landing_pads |= all[i].has_landing_pads;
    }
    g_array_set_size(ranges, count);
}

static int locate(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct code_range *range = element;

    return (address >= range->end) - (address < range->start);
}

const struct code_range *elf_code_range(ElfCode *code, uint64_t address)
{
    if (!code->ranges->len)
        return NULL;
    if (!code->is_sorted)
        merge_ranges(code->ranges);
    code->is_sorted = true;
    for (guint i = 0; i < code->stubs->len; i++)
        if (locate(&address, &g_array_index(code->stubs, struct code_range, i)) == 0)
            return NULL;
    return bsearch(&address, code->ranges->data, code->ranges->len, sizeof(struct code_range),
                   locate);
}

bool elf_code_has_frame(const ElfCode *code, uint64_t address)
{
    Dwarf_Frame *frame;
    Dwarf_Op *rule;
    size_t length;

    if (dwarf_cfi_addrframe(code->cfi, address, &frame) != 0)
        return false;
    const bool has_frame = dwarf_frame_cfa(frame, &rule, &length) == 0 && length &&
                           (length > 1 || rule->atom != DW_OP_bregx ||
                            rule->number != code->architecture->dwarf_stack_pointer ||
                            rule->number2 != code->architecture->empty_frame_size);
    free(frame);
    return has_frame;
}

static bool load(ElfCode *code, uint64_t start, uint64_t end)
{
    uint64_t offset;

    if (code->loaded.start == start && code->loaded.end == end)
        return true;
    code->loaded = (struct code_bytes){0};
    if (end - start > MAX_FUNCTION_SIZE || !elf_code_offset(code, start, &offset))
        return false;
    g_byte_array_set_size(code->bytes, (guint)(end - start));
    if (pread(code->fd, code->bytes->data, end - start, (off_t)offset) != (ssize_t)(end - start))
        return false;
    code->loaded = (struct code_bytes){code->bytes->data, start, end};
    return true;
}

bool elf_code_decode(ElfCode *code, const struct code_range *range, uint64_t address,
                     struct instruction *instruction)
{
    const uint64_t end = range ? range->end : address + MAX_INSTRUCTION_SIZE;

    *instruction = (struct instruction){.address = address};
    return code->architecture && address < end && load(code, range ? range->start : address, end) &&
           code->architecture->decode(code->decoder, &code->loaded, instruction);
}
