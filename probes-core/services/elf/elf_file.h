/* An ELF file that may be damaged, huge, or changed by its owner while it is read. So it is never
 * mapped, and every size is checked before libelf is asked for the data. */
#ifndef PROBESD_SERVICES_ELF_FILE_H
#define PROBESD_SERVICES_ELF_FILE_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Of one section, and of all the debug information of a file. */
#define MAX_SECTION_SIZE ((size_t)96 << 20)
#define MAX_BUILD_ID_SIZE 32

struct build_id {
    size_t size;
    uint8_t bytes[MAX_BUILD_ID_SIZE];
};

/* What is small enough to keep. */
struct elf_layout {
    GElf_Ehdr header;
    GArray *segments; /* the GElf_Phdr of each PT_LOAD, the executable ones first */
    GElf_Phdr eh_frame_header;
    struct build_id build_id;
};

typedef struct elf_file {
    Elf *elf;
    int fd;
    struct stat status;
    struct elf_layout layout;
} ElfFile;

/* Takes the descriptor, also when it returns NULL. That may be negative. */
ElfFile *elf_file_new(int fd);
/* Closes the descriptor. What libelf has read so far stays usable. */
void elf_file_detach(ElfFile *file);
/* Takes NULL too. */
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* Finds a section that has contents, of MAX_SECTION_SIZE at most. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);
const char *elf_section_name(const ElfFile *file, const GElf_Shdr *header);
/* Returns `size` bytes and a NUL, or NULL. */
void *read_range(int fd, uint64_t offset, uint64_t size);

struct elf_layout *layout_copy(const struct elf_layout *layout);
void layout_free(struct elf_layout *layout);
/* Between offsets in the file and the addresses that the file gives itself. */
bool layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address);
bool layout_offset(const struct elf_layout *layout, uint64_t address, uint64_t *offset);
/* Returns how many bytes it read, and zeroes the rest. */
size_t layout_read(const struct elf_layout *layout, int fd, uint64_t address, void *bytes,
                   size_t size);

/* Opens a regular file, and nothing on which opening would block or have an effect. Unless it is 0,
 * `inode` must be the file's. Returns -1 on failure. */
int open_regular(const char *path, int flags, uint64_t inode);
/* Returns a descriptor of a file in memory with these contents, or -1. */
int file_in_memory(const void *bytes, size_t size);

#endif
