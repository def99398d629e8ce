#include "services/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_SECTIONS = 4096,
    MAX_SEGMENTS = 256,
    /* Of the sections' names, and of all the notes. */
    MAX_SMALL_DATA = 4 << 20,
};

/* libelf allocates for each section as it opens a file. */
static bool has_sane_header(int fd)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;

    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.wide.e_ident[EI_DATA] !=
            (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB))
        return false;
    const bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    const size_t sections = is_wide ? header.wide.e_shnum : header.narrow.e_shnum;
    const bool has_sections = is_wide ? header.wide.e_shoff : header.narrow.e_shoff;

    /* A count of 0 says that the true one is elsewhere, being too large. */
    return sections <= MAX_SECTIONS && (sections || !has_sections) &&
           (is_wide ? header.wide.e_phnum : header.narrow.e_phnum) <= MAX_SEGMENTS;
}

static void read_layout(Elf *elf, struct elf_layout *layout)
{
    uint64_t notes_size = 0;
    GElf_Phdr segment;
    GElf_Shdr header;
    const void *build_id;

    for (int i = 0; i < layout->header.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_insert_val(layout->segments, segment.p_flags & PF_X ? 0 : layout->segments->len,
                               segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            layout->eh_frame_header = segment;
        else if (segment.p_type == PT_NOTE)
            notes_size += MIN(segment.p_filesz, MAX_SMALL_DATA);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            notes_size += MIN(header.sh_size, MAX_SMALL_DATA);
    const ssize_t size = notes_size < MAX_SMALL_DATA ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
    if (size > 0) {
        layout->build_id.size = MIN((size_t)size, MAX_BUILD_ID_SIZE);
        memcpy(layout->build_id.bytes, build_id, layout->build_id.size);
    }
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

ElfFile *elf_file_new(int fd)
{
    ElfFile *file = g_new0(ElfFile, 1);
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_libelf);
    file->fd = fd;
    file->layout.segments = g_array_new(false, false, sizeof(GElf_Phdr));
    if (fd < 0 || fstat(fd, &file->status) != 0 || !has_sane_header(fd) ||
        !(file->elf = elf_begin(fd, ELF_C_READ, NULL)) ||
        !gelf_getehdr(file->elf, &file->layout.header)) {
        elf_file_free(file);
        return NULL;
    }
    read_layout(file->elf, &file->layout);
    return file;
}

void elf_file_detach(ElfFile *file)
{
    if (file->fd < 0)
        return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    elf_file_detach(file);
    elf_end(file->elf);
    g_array_unref(file->layout.segments);
    g_free(file);
}

const char *elf_section_name(const ElfFile *file, const GElf_Shdr *header)
{
    const size_t index = file->layout.header.e_shstrndx;
    GElf_Shdr names;

    if (!gelf_getshdr(elf_getscn(file->elf, index), &names) || names.sh_size > MAX_SMALL_DATA ||
        names.sh_flags & SHF_COMPRESSED)
        return NULL;
    return elf_strptr(file->elf, index, header->sh_name);
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size &&
            g_strcmp0(elf_section_name(file, header), name) == 0)
            return header->sh_size <= MAX_SECTION_SIZE ? section : NULL;
    return NULL;
}

void *read_range(int fd, uint64_t offset, uint64_t size)
{
    g_autofree char *bytes = size <= MAX_SECTION_SIZE ? g_try_malloc((size_t)size + 1) : NULL;

    if (!bytes || pread(fd, bytes, (size_t)size, (off_t)offset) != (ssize_t)size)
        return NULL;
    bytes[size] = '\0';
    return g_steal_pointer(&bytes);
}

struct elf_layout *layout_copy(const struct elf_layout *layout)
{
    g_array_ref(layout->segments);
    return g_memdup2(layout, sizeof *layout);
}

void layout_free(struct elf_layout *layout)
{
    g_array_unref(layout->segments);
    g_free(layout);
}

bool layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < layout->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(layout->segments, GElf_Phdr, i);

        *address = offset - segment->p_offset + segment->p_vaddr;
        if (offset - segment->p_offset < segment->p_filesz)
            return true;
    }
    return false;
}

bool layout_offset(const struct elf_layout *layout, uint64_t address, uint64_t *offset)
{
    for (guint i = 0; i < layout->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(layout->segments, GElf_Phdr, i);

        *offset = address - segment->p_vaddr + segment->p_offset;
        if (address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

size_t layout_read(const struct elf_layout *layout, int fd, uint64_t address, void *bytes,
                   size_t size)
{
    uint64_t offset;
    const ssize_t result =
        layout_offset(layout, address, &offset) ? pread(fd, bytes, size, (off_t)offset) : 0;
    const size_t count = (size_t)MAX(result, 0);

    memset((char *)bytes + count, 0, size - count);
    return count;
}

int open_regular(const char *path, int flags, uint64_t inode)
{
    const int handle = open(path, O_PATH | O_CLOEXEC | flags);
    struct stat status;
    char link[32];
    int fd = -1;

    if (handle < 0)
        return -1;
    g_snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
        (!inode || status.st_ino == inode))
        fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(handle);
    return fd;
}

int file_in_memory(const void *bytes, size_t size)
{
    const int fd = memfd_create("probesd-elf", MFD_CLOEXEC);

    if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
        return fd;
    close(fd);
    return -1;
}
