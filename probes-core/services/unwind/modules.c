#include "services/unwind/modules.h"

#include "output/digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DELETED " (deleted)"
#define VDSO "[vdso]"

enum {
    /* Beyond the first, the tables of idle modules are freed. Beyond the second, debug information
     * is no longer read; beyond the third, nothing is. */
    USUAL_MEMORY = 16 << 20,
    MAX_DEBUG_MEMORY = 192 << 20,
    MAX_MEMORY = 320 << 20,
    IDLE_US = 3 * G_USEC_PER_SEC,
    MAX_UNREFERENCED = 1024,
    /* Further files are closed at once, and opened by their paths when they are needed. */
    MAX_OPEN_FILES = 600,
};

struct modules {
    GHashTable *by_file; /* each with a reference */
    GPtrArray *with_tables;
    uint64_t last_id;
    guint next_sweep;
    uint32_t open_files;
};

static void unref(void *module)
{
    module_unref(module);
}

struct modules *modules_new(void)
{
    struct modules *modules = g_new0(struct modules, 1);

    modules->by_file = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, unref);
    modules->with_tables = g_ptr_array_new();
    return modules;
}

void modules_free(struct modules *modules)
{
    g_hash_table_unref(modules->by_file);
    g_ptr_array_unref(modules->with_tables);
    g_free(modules);
}

static void close_file(struct module *module)
{
    if (module->fd < 0)
        return;
    close(module->fd);
    module->fd = -1;
    module->owner->open_files--;
}

static void drop_tables(struct module *module)
{
    g_clear_pointer(&module->tables.layout, layout_free);
    g_clear_pointer(&module->tables.eh_frame, eh_frame_free);
    g_clear_pointer(&module->tables.symbols, symbol_table_free);
    g_clear_pointer(&module->tables.debug_info, debug_info_free);
    if (module->has_tables)
        g_ptr_array_remove_fast(module->owner->with_tables, module);
    module->has_tables = false;
}

void module_ref(struct module *module)
{
    module->references++;
}

void module_unref(struct module *module)
{
    if (--module->references)
        return;
    close_file(module);
    drop_tables(module);
    g_free(module->path);
    g_free(module);
}

void module_hold(struct module *module)
{
    module->holds++;
}

void module_release(struct module *module)
{
    module->holds--;
    if ((!module->holds && !module->prefetches) || module->owner->open_files > MAX_OPEN_FILES)
        close_file(module);
}

/* Ours serves every process of the same width. */
static int open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    if (!image || image->e_ident[EI_CLASS] != ELFCLASS64)
        return -1;
    return file_in_memory(image,
                          (size_t)image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
}

G_GNUC_PRINTF(3, 4)
static int open_inode(uint64_t inode, uint64_t generation, const char *format, ...)
{
    va_list arguments;
    long actual = 0;

    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const int fd = open_regular(path, 0, inode);

    /* A build soon gives a deleted file's inode to another. */
    if (fd < 0 || !generation || ioctl(fd, FS_IOC_GETVERSION, &actual) != 0 ||
        (uint32_t)actual == (uint32_t)generation)
        return fd;
    close(fd);
    return -1;
}

static int open_by_path(const struct module *module, int32_t pid)
{
    if (!module->inode)
        return open_vdso();
    return pid ? open_inode(module->inode, module->generation, "/proc/%d/root%s", pid, module->path)
               : open_inode(module->inode, module->generation, "%s", module->path);
}

/* The first two ways reach a file that has been deleted, but the first is for root alone. */
static int open_mapped(struct module *module, const struct probesd_mapping *mapping,
                       const int32_t *relatives)
{
    int fd = -1;

    module->pid = mapping->pid;
    if (module->inode)
        fd =
            open_inode(module->inode, module->generation, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                       mapping->pid, mapping->start, mapping->start + mapping->length);
    if (fd < 0 && module->inode)
        fd = open_inode(module->inode, module->generation, "/proc/%d/exe", mapping->pid);
    while (fd < 0 && (fd = open_by_path(module, module->pid)) < 0 && module->pid)
        module->pid = *relatives++;
    return fd;
}

static uint64_t version_of(const struct module *module, int fd)
{
    struct stat status;

    if (!module->inode || fstat(fd, &status) != 0)
        return 1;
    return digest_number(digest_number((uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec),
                         (uint64_t)status.st_mtim.tv_nsec) |
           1;
}

/* Fails, and closes the file, if it has been written to since the module last had it. */
static bool attach(struct module *module, int fd)
{
    const uint64_t version = version_of(module, fd);

    if (module->version && module->version != version) {
        close(fd);
        return false;
    }
    module->version = version;
    module->fd = fd;
    module->owner->open_files++;
    return true;
}

static gboolean is_unreferenced(void *key G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
    const struct module *module = value;

    return module->references == 1 && !module->has_tables && !module->prefetches;
}

static struct module *add_module(struct modules *modules, const struct probesd_mapping *mapping,
                                 uint64_t key)
{
    struct module *module = g_new(struct module, 1);
    const size_t length =
        strlen(mapping->path) - (g_str_has_suffix(mapping->path, DELETED) ? strlen(DELETED) : 0);

    if (g_hash_table_size(modules->by_file) >= modules->next_sweep) {
        g_hash_table_foreach_remove(modules->by_file, is_unreferenced, NULL);
        modules->next_sweep = g_hash_table_size(modules->by_file) + MAX_UNREFERENCED;
    }
    *module = (struct module){.id = ++modules->last_id,
                              .path = g_strndup(mapping->path, length),
                              .fd = -1,
                              .owner = modules,
                              .key = key,
                              .inode = mapping->inode,
                              .references = 1};
    g_hash_table_replace(modules->by_file, &module->key, module);
    return module;
}

/* Returns whether the module is still the file that has that inode. */
static bool bring_up(struct module *module, const struct probesd_mapping *mapping,
                     const int32_t *relatives)
{
    if (mapping->inode_generation && module->generation &&
        mapping->inode_generation != module->generation)
        return false;
    if (mapping->inode_generation)
        module->generation = mapping->inode_generation;
    if (module->fd >= 0)
        return version_of(module, module->fd) == module->version;
    const int fd = open_mapped(module, mapping, relatives);
    return fd < 0 || attach(module, fd);
}

static struct module *find_module(struct modules *modules, const struct probesd_mapping *mapping,
                                  const int32_t *relatives)
{
    const uint64_t key = digest_number(
        (uint64_t)mapping->device_major << 32 | mapping->device_minor, mapping->inode);
    const bool is_vdso =
        !mapping->inode && g_strcmp0(mapping->path, VDSO) == 0 && mapping->start > UINT32_MAX;

    if (!is_vdso && (!mapping->inode || !mapping->path || mapping->path[0] != '/'))
        return NULL;
    struct module *module = g_hash_table_lookup(modules->by_file, &key);
    if (module && bring_up(module, mapping, relatives))
        return module;
    if (module) {
        module->prefetches = 0;
        module_hold(module);
        module_release(module);
    }
    module = add_module(modules, mapping, key);
    bring_up(module, mapping, relatives);
    return module;
}

struct module *modules_get(struct modules *modules, const struct probesd_mapping *mapping,
                           const int32_t *relatives)
{
    struct module *module = find_module(modules, mapping, relatives);

    if (module) {
        module->prefetches -= module->prefetches > 0;
        module_ref(module);
        module_hold(module);
        if (modules->open_files > MAX_OPEN_FILES)
            close_file(module);
    }
    return module;
}

void modules_prefetch(struct modules *modules, const struct probesd_mapping *mapping)
{
    struct module *module = modules->open_files < MAX_OPEN_FILES
                                ? find_module(modules, mapping, (const int32_t[]){0})
                                : NULL;

    if (module)
        module->prefetches++;
}

void modules_drop_prefetches(struct modules *modules)
{
    GHashTableIter iterator;
    void *value;

    for (g_hash_table_iter_init(&iterator, modules->by_file);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct module *module = value;

        module->prefetches = 0;
        if (!module->holds)
            close_file(module);
    }
}

static size_t memory_in_use(const struct modules *modules)
{
    size_t memory = 0;

    for (guint i = 0; i < modules->with_tables->len; i++) {
        const struct module *module = modules->with_tables->pdata[i];
        const struct module_tables *tables = &module->tables;

        /* The fixed part keeps their number low. */
        memory += (size_t)16 * 1024 + (tables->eh_frame ? eh_frame_memory(tables->eh_frame) : 0) +
                  (tables->symbols ? tables->symbols->memory : 0) +
                  (tables->debug_info ? debug_info_memory(tables->debug_info) : 0);
    }
    return memory;
}

size_t modules_room(const struct modules *modules)
{
    return MAX_DEBUG_MEMORY - MIN(memory_in_use(modules), MAX_DEBUG_MEMORY);
}

void modules_trim(struct modules *modules)
{
    const int64_t now = g_get_monotonic_time();

    while (memory_in_use(modules) > USUAL_MEMORY) {
        struct module *oldest = NULL;

        for (guint i = 0; i < modules->with_tables->len; i++) {
            struct module *module = modules->with_tables->pdata[i];

            /* A compiler that is run again and again is briefly mapped by no process. */
            if (now - module->used_at > (module->holds ? IDLE_US : IDLE_US / 10) &&
                (!oldest || module->used_at < oldest->used_at))
                oldest = module;
        }
        if (!oldest)
            return;
        drop_tables(oldest);
    }
}

static void read_tables(struct module *module)
{
    struct module_tables *tables = &module->tables;
    g_autofree char *root = module->pid ? g_strdup_printf("/proc/%d/root", module->pid) : NULL;
    const struct file_place place = {root ? root : "", module->path};

    modules_trim(module->owner);
    ElfFile *file = elf_file_new(fcntl(module->fd, F_DUPFD_CLOEXEC, 0));
    if (file) {
        tables->layout = layout_copy(&file->layout);
        if (memory_in_use(module->owner) < MAX_MEMORY) {
            tables->eh_frame = eh_frame_read(file);
            tables->symbols = symbol_table_read(file, &place);
        }
        /* libelf holds on to all that it has read, so the debug information gets a fresh start. */
        elf_file_free(file);
        file = elf_file_new(fcntl(module->fd, F_DUPFD_CLOEXEC, 0));
        tables->debug_info =
            file ? debug_info_read(file, &place, modules_room(module->owner)) : NULL;
    }
    module->has_tables = true;
    g_ptr_array_add(module->owner->with_tables, module);
}

bool module_use(struct module *module)
{
    if (module->fd < 0) {
        int fd = open_by_path(module, module->pid);

        if (fd < 0 && module->pid)
            fd = open_by_path(module, 0);
        if (fd < 0 || !attach(module, fd))
            return false;
    } else if (version_of(module, module->fd) != module->version) {
        return false;
    }
    module_hold(module);
    if (!module->has_tables)
        read_tables(module);
    module->used_at = g_get_monotonic_time();
    return true;
}
