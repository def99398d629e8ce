#include "inode_file_map/search.h"

#include "inode_file_map/mount_line.h"
#include "lib/text_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define HANDLE_OF_32_BIT_INODE 1

struct mount {
    const struct search *search;
    const char *path;
    uint64_t device;   /* as the kernel's events have it */
    dev_t stat_device; /* which differs on some filesystems */
    guint wanted;
};

static guint hash_inode(const void *data)
{
    const struct probesd_inode *file = data;

    return (guint)(file->inode * 31 + file->device);
}

static gboolean is_same_inode(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct probesd_inode)) == 0;
}

GHashTable *inode_set_new(void)
{
    return g_hash_table_new_full(hash_inode, is_same_inode, g_free, NULL);
}

bool inode_set_add(GHashTable *set, struct probesd_inode file)
{
    return g_hash_table_add(set, g_memdup2(&file, sizeof file));
}

/* ext4 opens a file by its number alone, and knows its path while that is in the cache. Returns
 * whether that settles it, as it does for a file that is deleted. */
static bool settle_by_handle(const struct mount *mount, int directory, struct probesd_inode file)
{
    union {
        struct file_handle handle;
        char room[sizeof(struct file_handle) + 2 * sizeof(uint32_t)];
    } key = {
        .handle = {.handle_bytes = 2 * sizeof(uint32_t), .handle_type = HANDLE_OF_32_BIT_INODE}};
    const uint32_t number_and_generation[] = {(uint32_t)file.inode, 0};
    struct stat status;

    memcpy(key.room + offsetof(struct file_handle, f_handle), number_and_generation,
           sizeof number_and_generation);
    const int fd = open_by_handle_at(directory, &key.handle, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno == ESTALE;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    const bool is_deleted = fstat(fd, &status) == 0 && status.st_nlink == 0;
    const bool is_found = path && g_str_has_prefix(path, mount->path) &&
                          lstat(path, &status) == 0 && status.st_ino == file.inode &&
                          status.st_dev == mount->stat_device;
    close(fd);
    if (is_found)
        mount->search->found(mount->search->data, file, path, S_ISDIR(status.st_mode));
    return is_found || is_deleted;
}

static void try_handles(struct mount *mount, int directory)
{
    const struct search *search = mount->search;
    struct statfs filesystem;
    const bool has_handles =
        fstatfs(directory, &filesystem) == 0 && filesystem.f_type == EXT4_SUPER_MAGIC;
    GHashTableIter files;
    void *key;

    g_hash_table_iter_init(&files, search->wanted);
    while (g_hash_table_iter_next(&files, &key, NULL)) {
        const struct probesd_inode *file = key;

        if (file->device != mount->device)
            continue;
        if (has_handles && search->has_time(search->data) &&
            settle_by_handle(mount, directory, *file))
            g_hash_table_iter_remove(&files);
        else
            mount->wanted++;
    }
}

static void list_directory(struct mount *mount, const char *path, GQueue *unvisited)
{
    const struct search *search = mount->search;
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;

    if (!entries)
        return;
    for (const struct dirent *entry; mount->wanted && (entry = readdir(entries));) {
        const struct probesd_inode file = {mount->device, entry->d_ino};
        struct stat status;

        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        /* Without setting off automounts, and without crossing into other filesystems. */
        const bool is_directory =
            (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
            fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) == 0 &&
            S_ISDIR(status.st_mode) && status.st_dev == mount->stat_device;
        if (g_hash_table_remove(search->wanted, &file)) {
            g_autofree char *found = g_build_filename(path, entry->d_name, NULL);

            search->found(search->data, file, found, is_directory);
            mount->wanted--;
        }
        if (is_directory)
            g_queue_push_tail(unvisited, g_build_filename(path, entry->d_name, NULL));
    }
    closedir(entries);
}

static void search_mount(struct mount *mount)
{
    const struct search *search = mount->search;
    const int directory = open(mount->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    GQueue unvisited = G_QUEUE_INIT;
    struct stat status;

    if (directory < 0)
        return;
    if (fstat(directory, &status) == 0) {
        mount->stat_device = status.st_dev;
        try_handles(mount, directory);
    }
    close(directory);
    /* Breadth first, since programs and their libraries are seldom deep. */
    g_queue_push_tail(&unvisited, g_strdup(mount->path));
    while (search->may_walk && mount->wanted && unvisited.length &&
           search->has_time(search->data)) {
        g_autofree char *path = g_queue_pop_head(&unvisited);

        list_directory(mount, path, &unvisited);
    }
    g_queue_clear_full(&unvisited, g_free);
}

static gboolean is_on_device(void *file, void *value G_GNUC_UNUSED, void *device)
{
    return ((const struct probesd_inode *)file)->device == *(const uint64_t *)device;
}

/* A server or a user's own program answers for these, and might never. */
static bool is_remote(const char *type)
{
    return g_str_has_prefix(type, "nfs") || g_str_has_prefix(type, "fuse") ||
           g_str_has_prefix(type, "smb") ||
           g_strv_contains(
               (const char *const[]){"cifs", "ceph", "9p", "afs", "lustre", "autofs", NULL}, type);
}

static bool is_allowed(const struct search *search, const char *path, const char *type)
{
    for (size_t i = 0; i < search->mount_points->count; i++)
        if (strcmp(search->mount_points->items[i]->string, path) == 0)
            return true;
    return !search->mount_points->count && !is_remote(type);
}

static void search_listed_mount(const struct search *search, const char *line)
{
    g_auto(MountLine) listed = {0};

    if (mount_line_parse(line, &listed) && is_allowed(search, listed.path, listed.type) &&
        g_hash_table_find(search->wanted, is_on_device, &listed.device))
        search_mount(
            &(struct mount){.search = search, .path = listed.path, .device = listed.device});
}

bool search_run(const struct search *search)
{
    g_autofree char *mounts = NULL;

    g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL);
    for (char *rest = mounts, *line; rest && (line = next_line(&rest));)
        search_listed_mount(search, line);
    return g_hash_table_size(search->wanted) == 0 || search->has_time(search->data);
}
