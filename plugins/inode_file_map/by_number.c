#include "inode_file_map/by_number.h"

#include "lib/subvolume.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HANDLE_OF_32_BIT_INODE = 1,
    HANDLE_OF_BTRFS_INODE = 0x4d,
    MAX_HANDLE_BYTES = 32,
};

struct btrfs {
    int directory;
    uint8_t fsid[BTRFS_FSID_SIZE];
    GArray *subvolumes; /* their ids, as uint64_t */
};

/* A generation of 0 in a handle stands for any. */
static int open_handle(int directory, int type, const void *bytes, unsigned size)
{
    union {
        struct file_handle handle;
        char room[sizeof(struct file_handle) + MAX_HANDLE_BYTES];
    } key = {.handle = {.handle_bytes = size, .handle_type = type}};

    memcpy(key.room + offsetof(struct file_handle, f_handle), bytes, size);
    return open_by_handle_at(directory, &key.handle, O_PATH | O_CLOEXEC);
}

static char *path_of_descriptor(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

    return g_file_read_link(link, NULL);
}

/* The kernel also makes up paths for what this mount does not show. */
static struct lookup confirm(const char *path, dev_t device, uint64_t inode)
{
    struct stat status;

    if (!path || lstat(path, &status) != 0 || status.st_dev != device || status.st_ino != inode)
        return (struct lookup){0};
    return (struct lookup){true, g_strdup(path), S_ISDIR(status.st_mode)};
}

struct lookup ext4_look_up(int directory, uint64_t inode)
{
    const uint32_t handle[] = {(uint32_t)inode, 0};
    const int fd = open_handle(directory, HANDLE_OF_32_BIT_INODE, handle, sizeof handle);
    struct stat status;

    if (fd < 0)
        return (struct lookup){.is_settled = errno == ESTALE};
    g_autofree char *path = path_of_descriptor(fd);
    const bool is_linked = fstat(fd, &status) == 0 && status.st_nlink;
    close(fd);
    return is_linked ? confirm(path, status.st_dev, inode) : (struct lookup){.is_settled = true};
}

/* Returns 0 after the last. */
static uint64_t next_subvolume(int directory, uint64_t first)
{
    struct btrfs_ioctl_search_args search = {.key = {.tree_id = BTRFS_ROOT_TREE_OBJECTID,
                                                     .min_objectid = first,
                                                     .max_objectid = BTRFS_LAST_FREE_OBJECTID,
                                                     .min_type = BTRFS_ROOT_ITEM_KEY,
                                                     .max_type = BTRFS_ROOT_ITEM_KEY,
                                                     .max_offset = UINT64_MAX,
                                                     .max_transid = UINT64_MAX,
                                                     .nr_items = 1}};
    struct btrfs_ioctl_search_header found = {0};

    if (ioctl(directory, BTRFS_IOC_TREE_SEARCH, &search) == 0 && search.key.nr_items)
        memcpy(&found, search.buf, sizeof found);
    return found.objectid;
}

Btrfs *btrfs_new(int directory)
{
    struct btrfs_ioctl_fs_info_args info = {0};

    if (ioctl(directory, BTRFS_IOC_FS_INFO, &info) != 0)
        return NULL;
    Btrfs *btrfs = g_new(Btrfs, 1);
    btrfs->directory = directory;
    memcpy(btrfs->fsid, info.fsid, sizeof btrfs->fsid);
    btrfs->subvolumes = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t id = BTRFS_FS_TREE_OBJECTID; id;
         id = next_subvolume(directory, MAX(id + 1, BTRFS_FIRST_FREE_OBJECTID)))
        g_array_append_val(btrfs->subvolumes, id);
    return btrfs;
}

void btrfs_free(Btrfs *btrfs)
{
    g_array_unref(btrfs->subvolumes);
    g_free(btrfs);
}

/* The path has a slash at its end, unless it is empty. */
static bool find_in_subvolume(const Btrfs *btrfs, uint64_t subvolume, uint64_t inode,
                              struct btrfs_ioctl_ino_lookup_args *found)
{
    found->treeid = subvolume;
    found->objectid = inode;
    return ioctl(btrfs->directory, BTRFS_IOC_INO_LOOKUP, found) == 0;
}

/* Returns 0 if there is none, or more than one. */
static uint64_t only_subvolume_with(const Btrfs *btrfs, uint64_t inode)
{
    struct btrfs_ioctl_ino_lookup_args found = {0};
    uint64_t only = 0;

    for (guint i = 0; i < btrfs->subvolumes->len; i++) {
        const uint64_t subvolume = g_array_index(btrfs->subvolumes, uint64_t, i);

        if (!find_in_subvolume(btrfs, subvolume, inode, &found))
            continue;
        if (only)
            return 0;
        only = subvolume;
    }
    return only;
}

struct lookup btrfs_look_up(const Btrfs *btrfs, uint64_t device, struct probesd_inode file)
{
    const bool has_subvolume = file.device == subvolume_device(btrfs->fsid, file.device);
    struct btrfs_ioctl_ino_lookup_args found = {0};
    struct stat top;

    if (!has_subvolume && file.device != device)
        return (struct lookup){0};
    const uint64_t subvolume =
        has_subvolume ? (uint32_t)file.device : only_subvolume_with(btrfs, file.inode);
    if (!subvolume || !find_in_subvolume(btrfs, subvolume, file.inode, &found))
        return (struct lookup){.is_settled = true};

    const uint64_t handle[] = {BTRFS_FIRST_FREE_OBJECTID, subvolume, 0};
    const int fd = open_handle(btrfs->directory, HANDLE_OF_BTRFS_INODE, handle,
                               2 * sizeof(uint64_t) + sizeof(uint32_t));
    if (fd < 0)
        return (struct lookup){0};
    g_autofree char *top_path = fstat(fd, &top) == 0 ? path_of_descriptor(fd) : NULL;
    close(fd);
    if (!top_path || !g_path_is_absolute(top_path))
        return (struct lookup){0};
    g_autofree char *path = g_canonicalize_filename(found.name, top_path);
    return confirm(path, top.st_dev, file.inode);
}
