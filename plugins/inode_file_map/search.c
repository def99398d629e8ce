#include "inode_file_map/search.h"

#include "inode_file_map/by_number.h"
#include "inode_file_map/overlay.h"
#include "lib/files.h"
#include "lib/text_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

struct mount {
    const struct search *search;
    const GArray *all; /* MountLine */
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

static void report(const struct mount *mount, struct probesd_inode file, const char *path,
                   bool is_directory)
{
    g_autofree char *merged = overlay_path(mount->all, path);

    mount->search->found(mount->search->data, file, merged ? merged : path, is_directory);
}

/* Takes out the files that the filesystem can settle by their numbers, and counts the others. */
static void look_up_numbers(struct mount *mount, int directory, bool is_btrfs, bool is_ext4)
{
    const struct search *search = mount->search;
    g_autoptr(Btrfs) btrfs = is_btrfs ? btrfs_new(directory) : NULL;
    GHashTableIter files;
    void *key;

    g_hash_table_iter_init(&files, search->wanted);
    while (g_hash_table_iter_next(&files, &key, NULL) && search->has_time(search->data)) {
        const struct probesd_inode *file = key;
        struct lookup found = {0};

        if (btrfs)
            found = btrfs_look_up(btrfs, mount->device, *file);
        else if (is_ext4 && file->device == mount->device)
            found = ext4_look_up(directory, file->inode);
        if (found.path)
            report(mount, *file, found.path, found.is_directory);
        g_free(found.path);
        if (found.is_settled)
            g_hash_table_iter_remove(&files);
        else
            mount->wanted += file->device == mount->device;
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

            report(mount, file, found, is_directory);
            mount->wanted--;
        }
        if (is_directory)
            g_queue_push_tail(unvisited, g_build_filename(path, entry->d_name, NULL));
    }
    closedir(entries);
}

/* Returns whether what remains can be found by walking. */
static bool open_mount(struct mount *mount, uint64_t id)
{
    const int directory = open(mount->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs filesystem;
    struct statx status;

    if (directory < 0)
        return false;
    /* A later mount may have covered it, and then the files there are another filesystem's. */
    const bool is_shown = statx(directory, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) == 0 &&
                          (!(status.stx_mask & STATX_MNT_ID) || status.stx_mnt_id == id) &&
                          fstatfs(directory, &filesystem) == 0;
    if (is_shown) {
        mount->stat_device = makedev(status.stx_dev_major, status.stx_dev_minor);
        look_up_numbers(mount, directory, filesystem.f_type == BTRFS_SUPER_MAGIC,
                        filesystem.f_type == EXT4_SUPER_MAGIC);
    }
    close(directory);
    /* In these two, several files can have one number. */
    return is_shown && filesystem.f_type != BTRFS_SUPER_MAGIC &&
           filesystem.f_type != OVERLAYFS_SUPER_MAGIC;
}

static void walk(struct mount *mount)
{
    const struct search *search = mount->search;
    GQueue unvisited = G_QUEUE_INIT;

    /* Breadth first, since programs and their libraries are seldom deep. */
    g_queue_push_tail(&unvisited, g_strdup(mount->path));
    while (mount->wanted && unvisited.length && search->has_time(search->data)) {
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

static void search_mount(const struct search *search, const GArray *all, const MountLine *listed)
{
    struct mount mount = {
        .search = search, .all = all, .path = listed->path, .device = listed->device};

    if (is_allowed(search, listed->path, listed->type) &&
        (strcmp(listed->type, "btrfs") == 0 ||
         g_hash_table_find(search->wanted, is_on_device, &mount.device)) &&
        open_mount(&mount, listed->id) && search->may_walk)
        walk(&mount);
}

static void clear_mount(void *mount)
{
    mount_line_clear(mount);
}

bool search_run(const struct search *search)
{
    g_auto(GStrv) lines = file_read_lines(AT_FDCWD, "/proc/self/mountinfo");
    g_autoptr(GArray) mounts = g_array_new(false, false, sizeof(MountLine));
    MountLine mount;

    g_array_set_clear_func(mounts, clear_mount);
    for (char **line = lines; *line; line++)
        if (mount_line_parse(*line, &mount))
            g_array_append_val(mounts, mount);
    for (guint i = 0; i < mounts->len; i++)
        search_mount(search, mounts, &g_array_index(mounts, MountLine, i));
    return g_hash_table_size(search->wanted) == 0 || search->has_time(search->data);
}
