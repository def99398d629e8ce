#include "services/elf/debug_file.h"

#include <lzma.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
    MAX_LINK_SIZE = 4096,
    MAX_UNPACKED_SIZE = 32 << 20,
    /* What the strongest of xz's presets needs, of which only the part that is used is touched. */
    MAX_XZ_MEMORY = 66 << 20,
    /* Of a debug file that only its checksum ties to a program. */
    MAX_CHECKED_SIZE = 256 << 20,
    READ_SIZE = 32 * 1024,
};

struct search {
    const ElfFile *file;
    const struct file_place *place;
    struct build_id build_id;
    uint32_t checksum; /* for want of a build id */
};

static bool has_checksum(const ElfFile *file, uint32_t expected)
{
    uint8_t bytes[READ_SIZE];
    uint32_t checksum = 0;
    off_t offset = 0;

    if (file->status.st_size > MAX_CHECKED_SIZE)
        return false;
    for (ssize_t size;
         offset < file->status.st_size && (size = pread(file->fd, bytes, sizeof bytes, offset)) > 0;
         offset += size)
        checksum = lzma_crc32(bytes, (size_t)size, checksum);
    return checksum == expected;
}

static bool is_match(const struct search *search, const ElfFile *found)
{
    const struct stat *own = &search->file->status;
    const struct build_id *id = &found->layout.build_id;

    if (found->status.st_ino == own->st_ino && found->status.st_dev == own->st_dev)
        return false;
    /* A link must not have root read out names that the program's owner could not. */
    if (!(found->status.st_mode & S_IROTH) && found->status.st_uid != own->st_uid)
        return false;
    return search->build_id.size ? id->size == search->build_id.size &&
                                       memcmp(id->bytes, search->build_id.bytes, id->size) == 0
                                 : has_checksum(found, search->checksum);
}

static ElfFile *try_path(const struct search *search, const char *directory, const char *middle,
                         const char *name)
{
    for (const char *root = search->place->root;; root = "") {
        g_autofree char *path = g_strconcat(root, directory, middle, "/", name, NULL);
        g_autoptr(ElfFile) found = elf_file_new(open_regular(path, 0, 0));

        if (found && is_match(search, found))
            return g_steal_pointer(&found);
        if (!*root)
            return NULL;
    }
}

static ElfFile *try_build_id(const struct search *search)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (size_t i = 0; i < search->build_id.size; i++)
        g_string_append_printf(name, i == 1 ? "/%02x" : "%02x", search->build_id.bytes[i]);
    return name->len ? try_path(search, DEBUG_DIRECTORY, "/.build-id",
                                g_string_append(name, ".debug")->str)
                     : NULL;
}

static char *read_link(const ElfFile *file, const char *section, size_t *size)
{
    GElf_Shdr header;

    if (!elf_file_section(file, section, &header) || header.sh_size > MAX_LINK_SIZE)
        return NULL;
    *size = (size_t)header.sh_size;
    return read_range(file->fd, header.sh_offset, header.sh_size);
}

ElfFile *debug_file_find(const ElfFile *file, const struct file_place *place)
{
    struct search search = {file, place, file->layout.build_id, 0};
    ElfFile *found = try_build_id(&search);
    size_t size;
    g_autofree char *name = found ? NULL : read_link(file, ".gnu_debuglink", &size);

    if (!name || size <= sizeof search.checksum || strchr(name, '/'))
        return found;
    g_autofree char *directory = g_path_get_dirname(place->path);
    memcpy(&search.checksum, name + size - sizeof search.checksum, sizeof search.checksum);
    if (!(found = try_path(&search, directory, "", name)) &&
        !(found = try_path(&search, directory, "/.debug", name)))
        found = try_path(&search, DEBUG_DIRECTORY, directory, name);
    return found;
}

ElfFile *debug_file_find_shared(const ElfFile *file, const struct file_place *place)
{
    struct search search = {.file = file, .place = place};
    size_t size;
    g_autofree char *path = read_link(file, ".gnu_debugaltlink", &size);

    if (!path || strlen(path) + 1 >= size)
        return NULL;
    search.build_id.size = MIN(size - strlen(path) - 1, MAX_BUILD_ID_SIZE);
    memcpy(search.build_id.bytes, path + strlen(path) + 1, search.build_id.size);
    g_autofree char *directory = path[0] == '/' ? g_strdup("") : g_path_get_dirname(place->path);
    ElfFile *found = try_build_id(&search);
    return found ? found : try_path(&search, directory, "", path);
}

ElfFile *debug_file_unpack(const ElfFile *file)
{
    GElf_Shdr header;

    if (!elf_file_section(file, ".gnu_debugdata", &header) || header.sh_size > MAX_UNPACKED_SIZE)
        return NULL;
    g_autofree uint8_t *packed = read_range(file->fd, header.sh_offset, header.sh_size);
    uint8_t *image = packed ? g_try_malloc(MAX_UNPACKED_SIZE) : NULL;
    uint64_t memory = MAX_XZ_MEMORY;
    size_t used = 0;
    size_t size = 0;
    const bool is_whole =
        image && lzma_stream_buffer_decode(&memory, 0, NULL, packed, &used, (size_t)header.sh_size,
                                           image, &size, MAX_UNPACKED_SIZE) == LZMA_OK;
    const int fd = is_whole ? file_in_memory(image, size) : -1;

    g_free(image);
    return elf_file_new(fd);
}
