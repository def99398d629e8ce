#include "output/file_draft.h"

#include "output/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

enum {
    FIRST_BLOCK = 4096
};

struct file_draft {
    const struct directory *directory;
    int fd;
    char hidden_name[32];
    bool has_hidden_name;
};

/* A full disk still takes an empty file, which would then replace one that holds something. */
static bool has_room(int fd)
{
    return fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, FIRST_BLOCK) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

static void create(struct file_draft *draft)
{
    g_auto(DirectoryRights) rights = directory_take_rights(draft->directory);
    const int directory = draft->directory->fd;

    if (access(OWN_DESCRIPTORS, F_OK) == 0)
        draft->fd = openat(directory, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    /* NFS and FAT have no files without a name. */
    if (draft->fd < 0) {
        draft->fd =
            openat(directory, draft->hidden_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        draft->has_hidden_name = draft->fd >= 0;
    }
}

struct file_draft *file_draft_new(const struct directory *directory, int *fd)
{
    struct file_draft *draft = g_new(struct file_draft, 1);

    *draft = (struct file_draft){.directory = directory, .fd = -1};
    g_snprintf(draft->hidden_name, sizeof draft->hidden_name, ".probesd-%08x%08x", g_random_int(),
               g_random_int());
    create(draft);
    *fd = draft->fd >= 0 && has_room(draft->fd) && file_lock(draft->fd)
              ? fcntl(draft->fd, F_DUPFD_CLOEXEC, 0)
              : -1;
    if (*fd < 0)
        g_clear_pointer(&draft, file_draft_free);
    /* Some filesystems have no owners. */
    else if (fchown(*fd, directory->owner, directory->owning_group) != 0)
        errno = 0;
    return draft;
}

void file_draft_free(struct file_draft *draft)
{
    const int cause = errno;
    g_auto(DirectoryRights) rights = directory_take_rights(draft->directory);

    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->has_hidden_name)
        unlinkat(draft->directory->fd, draft->hidden_name, 0);
    g_free(draft);
    errno = cause;
}

static bool give_hidden_name(struct file_draft *draft)
{
    char path[sizeof OWN_DESCRIPTORS "/2147483647"];

    g_snprintf(path, sizeof path, OWN_DESCRIPTORS "/%d", draft->fd);
    draft->has_hidden_name =
        draft->has_hidden_name ||
        linkat(AT_FDCWD, path, draft->directory->fd, draft->hidden_name, AT_SYMLINK_FOLLOW) == 0;
    return draft->has_hidden_name;
}

/* Where a filesystem cannot promise not to replace, a look beforehand has to do. */
static bool move_to(const struct file_draft *draft, const char *name, bool may_replace)
{
    const int directory = draft->directory->fd;

    if (!may_replace) {
        if (renameat2(directory, draft->hidden_name, directory, name, RENAME_NOREPLACE) == 0)
            return true;
        if (errno != EINVAL)
            return false;
        if (faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) == 0) {
            errno = EEXIST;
            return false;
        }
    }
    return renameat(directory, draft->hidden_name, directory, name) == 0;
}

bool file_draft_publish(struct file_draft *draft, const char *name, bool may_replace)
{
    g_auto(DirectoryRights) rights = directory_take_rights(draft->directory);

    if (!give_hidden_name(draft) || !move_to(draft, name, may_replace))
        return false;
    draft->has_hidden_name = false;
    return true;
}

ino_t file_draft_inode(const struct file_draft *draft)
{
    struct stat status;

    return fstat(draft->fd, &status) == 0 ? status.st_ino : 0;
}
