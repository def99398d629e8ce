/* Asks a filesystem for the path of an inode, which needs no walk. */
#ifndef PROBESD_INODE_FILE_MAP_BY_NUMBER_H
#define PROBESD_INODE_FILE_MAP_BY_NUMBER_H

#include <glib.h>
#include <probesd/topics.h>
#include <stdbool.h>

struct lookup {
    bool is_settled; /* no other search will do better */
    char *path;      /* NULL if it has none that is sure; the caller frees it */
    bool is_directory;
};

/* `directory` is open in the filesystem. ext4 knows a path while that is in the cache. */
struct lookup ext4_look_up(int directory, uint64_t inode);

typedef struct btrfs Btrfs;

/* `directory` must stay open. Returns NULL if the filesystem does not answer. */
Btrfs *btrfs_new(int directory);
void btrfs_free(Btrfs *btrfs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Btrfs, btrfs_free)

/* A file with the filesystem's `device` gets a path only if just one subvolume has its number. One
 * with a subvolume_device always can. */
struct lookup btrfs_look_up(const Btrfs *btrfs, uint64_t device, struct probesd_inode file);

#endif
