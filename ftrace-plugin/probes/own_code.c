#include "probes/own_code.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_in_code(const struct dl_phdr_info *object, uint64_t address)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) &&
            address - segment->p_vaddr < segment->p_filesz)
            return true;
    return false;
}

/* A breakpoint is in a private copy of its page. With that gone, the file's page comes back. The
 * file may have been replaced since it was loaded, so the address need not be one of code. */
static void drop_page(const struct dl_phdr_info *object, uint64_t address, uintptr_t *last_page)
{
    const uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    const uintptr_t page = (object->dlpi_addr + (uintptr_t)address) / size * size;

    if (page != *last_page && is_in_code(object, address))
        madvise((void *)page, size, MADV_DONTNEED);
    *last_page = page;
}

/* Text relocations are in such copies too. */
static bool has_text_relocations(const struct dl_phdr_info *object)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        for (const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + segment->p_vaddr);
             segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_TEXTREL)
                return true;
    return false;
}

static int unprobe_object(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *data)
{
    const struct probe *probe = data;
    struct stat probed;
    struct stat loaded;
    uintptr_t last_page = 0;

    if (fstat(probe->fd, &probed) != 0 ||
        stat(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &loaded) != 0 ||
        probed.st_dev != loaded.st_dev || probed.st_ino != loaded.st_ino ||
        has_text_relocations(object))
        return 0;
    for (guint i = 0; i < probe->functions->len; i++)
        drop_page(object, probe_function(probe, i)->entry.address, &last_page);
    for (guint i = 0; i < probe->exits->len; i++)
        drop_page(object, probe_exit(probe, i)->address, &last_page);
    return 1;
}

void unprobe_own_code(const struct probe *probe)
{
    if (probe->family == USER_PROBES)
        dl_iterate_phdr(unprobe_object, (void *)probe);
}
