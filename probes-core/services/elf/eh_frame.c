#include "services/elf/eh_frame.h"

#include "services/elf/cfi_check.h"

#include <dwarf.h>

#define SECTION_NAMES "\0.eh_frame"

enum {
    MAX_INDEX_SIZE = 16 << 20,
    MAX_CIE_SIZE = 1024,
    MAX_FDE_SIZE = 256 * 1024,
};

/* As in .eh_frame_hdr. Both count from the index's base. */
struct index_entry {
    int32_t function;
    int32_t fde;
};

struct index_header {
    uint8_t version;
    uint8_t pointer_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    int32_t eh_frame;
    uint32_t count;
};

struct eh_frame {
    uint64_t base;
    GArray *index;
};

/* How a CIE or an FDE begins. */
struct entry_header {
    uint32_t length;       /* of what follows this member */
    uint32_t cie_distance; /* back from this member */
};

/* An ELF file in memory, whose .eh_frame is one CIE and one FDE. */
struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[16];
    uint8_t entries[];
};

static bool read_index(struct eh_frame *eh_frame, const ElfFile *file)
{
    const uint64_t base = file->layout.eh_frame_header.p_vaddr;
    struct index_header header;

    layout_read(&file->layout, file->fd, base, &header, sizeof header);
    if (!base || header.version != 1 || (header.pointer_encoding & 7) != DW_EH_PE_udata4 ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || !header.count ||
        header.count > MAX_INDEX_SIZE / sizeof(struct index_entry))
        return false;
    eh_frame->base = base;
    g_array_set_size(eh_frame->index, header.count);
    layout_read(&file->layout, file->fd, base + sizeof header, eh_frame->index->data,
                header.count * sizeof(struct index_entry));
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct index_entry *a = left;
    const struct index_entry *b = right;

    return (a->function > b->function) - (a->function < b->function);
}

/* Static programs often come without an index. */
static bool make_index(struct eh_frame *eh_frame, const ElfFile *file)
{
    GElf_Shdr section;
    struct entry_header header;
    struct cfi_entry entry;

    if (!elf_file_section(file, ".eh_frame", &section) ||
        section.sh_size > (size_t)2 * MAX_INDEX_SIZE)
        return false;
    g_autofree uint8_t *bytes = read_range(file->fd, section.sh_offset, section.sh_size);
    Elf_Data data = {.d_buf = bytes, .d_size = bytes ? (size_t)section.sh_size : 0};

    eh_frame->base = section.sh_addr;
    for (uint64_t offset = 0; offset + sizeof header <= data.d_size;
         offset += sizeof header.length + (uint64_t)header.length) {
        memcpy(&header, bytes + offset, sizeof header);
        if (!header.length)
            break;
        if (cfi_entry_parse(file->layout.header.e_ident, &data, section.sh_addr, offset, &entry)) {
            const struct index_entry found = {(int32_t)(entry.function - section.sh_addr),
                                              (int32_t)offset};

            g_array_append_val(eh_frame->index, found);
        }
    }
    g_array_sort(eh_frame->index, compare_entries);
    return eh_frame->index->len;
}

struct eh_frame *eh_frame_read(const ElfFile *file)
{
    struct eh_frame *eh_frame = g_new0(struct eh_frame, 1);

    eh_frame->index = g_array_new(false, false, sizeof(struct index_entry));
    if (file->layout.header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (!read_index(eh_frame, file) && !make_index(eh_frame, file)))
        g_clear_pointer(&eh_frame, eh_frame_free);
    return eh_frame;
}

void eh_frame_free(struct eh_frame *eh_frame)
{
    g_array_unref(eh_frame->index);
    g_free(eh_frame);
}

size_t eh_frame_memory(const struct eh_frame *eh_frame)
{
    return eh_frame->index->len * sizeof(struct index_entry);
}

static uint64_t nearest_fde(const struct eh_frame *eh_frame, uint64_t address)
{
    const struct index_entry *entry = &g_array_index(eh_frame->index, struct index_entry, 0);

    for (size_t count = eh_frame->index->len; count > 1; count -= count / 2)
        if (eh_frame->base + (uint64_t)entry[count / 2].function <= address)
            entry += count / 2;
    return eh_frame->base + (uint64_t)entry->fde;
}

static void describe_image(struct image *image, const struct elf_layout *layout, uint64_t address,
                           size_t size)
{
    image->header = (Elf64_Ehdr){.e_type = ET_DYN,
                                 .e_machine = layout->header.e_machine,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(struct image, sections),
                                 .e_shentsize = sizeof *image->sections,
                                 .e_shnum = G_N_ELEMENTS(image->sections),
                                 .e_shstrndx = 2};
    memcpy(image->header.e_ident, layout->header.e_ident, EI_NIDENT);
    memcpy(image->names, SECTION_NAMES, sizeof SECTION_NAMES);
    image->sections[1] = (Elf64_Shdr){.sh_name = 1,
                                      .sh_type = SHT_PROGBITS,
                                      .sh_addr = address,
                                      .sh_offset = offsetof(struct image, entries),
                                      .sh_size = size};
    image->sections[2] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct image, names),
                                      .sh_size = sizeof image->names};
}

/* The FDE keeps its address, which its contents count from, and the CIE is moved next to it. */
static struct image *read_image(const struct elf_layout *layout, int fd, uint64_t fde_address,
                                size_t *cie_size)
{
    struct entry_header fde;
    struct entry_header cie;

    layout_read(layout, fd, fde_address, &fde, sizeof fde);
    const uint64_t cie_address = fde_address + sizeof fde.length - fde.cie_distance;
    layout_read(layout, fd, cie_address, &cie, sizeof cie);
    if (fde.length < sizeof fde || fde.length > MAX_FDE_SIZE || cie.length < sizeof cie ||
        cie.length > MAX_CIE_SIZE)
        return NULL;
    const size_t fde_size = sizeof fde.length + fde.length;
    *cie_size = sizeof cie.length + cie.length;
    struct image *image = g_malloc0(sizeof *image + *cie_size + fde_size);

    layout_read(layout, fd, cie_address, image->entries, *cie_size);
    layout_read(layout, fd, fde_address, image->entries + *cie_size, fde_size);
    /* The lengths are set too, because the file may have changed between the reads. */
    fde.cie_distance = (uint32_t)(*cie_size + sizeof fde.length);
    memcpy(image->entries, &cie, sizeof cie);
    memcpy(image->entries + *cie_size, &fde, sizeof fde);
    describe_image(image, layout, fde_address - *cie_size, *cie_size + fde_size);
    return image;
}

bool eh_frame_find(const struct eh_frame *eh_frame, const struct elf_layout *layout, int fd,
                   uint64_t address, frame_fn *use, void *data)
{
    size_t cie_size;
    g_autofree struct image *image =
        read_image(layout, fd, nearest_fde(eh_frame, address), &cie_size);
    struct cfi_entry entry;
    Dwarf_Frame *frame;

    if (!image)
        return false;
    const Elf64_Shdr *section = &image->sections[1];
    Elf_Data entries = {.d_buf = image->entries, .d_size = (size_t)section->sh_size};
    if (!cfi_entry_parse(layout->header.e_ident, &entries, section->sh_addr, cie_size, &entry) ||
        !cfi_entry_make_safe(&entry))
        return false;
    Elf *elf = elf_memory((char *)image, sizeof *image + entries.d_size);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    const bool is_found = dwarf_cfi_addrframe(cfi, address, &frame) == 0;

    if (is_found) {
        use(data, frame, entry.function);
        free(frame);
    }
    dwarf_cfi_end(cfi);
    elf_end(elf);
    return is_found;
}
