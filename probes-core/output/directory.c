#include "output/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_setgroups32
#define SYS_setgroups32 SYS_setgroups
#endif

/* The C library would change the groups of every thread, and the system call only this one's. */
static struct credentials exchange(const struct credentials *wanted)
{
    struct credentials previous = {0};
    const int group_count = getgroups(MAX_GROUPS, previous.groups);

    previous.group_count = (size_t)MAX(group_count, 0);
    syscall(SYS_setgroups32, wanted->group_count, wanted->groups);
    previous.gid = (gid_t)setfsgid(wanted->gid);
    previous.uid = (uid_t)setfsuid(wanted->uid);
    return previous;
}

DirectoryRights directory_take_rights(const struct directory *directory)
{
    return directory->is_for_client ? (DirectoryRights){true, exchange(&directory->client)}
                                    : (DirectoryRights){0};
}

void directory_drop_rights(DirectoryRights *rights)
{
    const int cause = errno;

    if (rights->has_changed)
        exchange(&rights->previous);
    errno = cause;
}

bool directory_has_file(const struct directory *directory, const char *name, ino_t inode,
                        off_t *size)
{
    struct stat status;

    if (fstatat(directory->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_ino != inode)
        return false;
    if (size)
        *size = status.st_size;
    return true;
}

char *trace_name_stem(const char *name)
{
    const size_t extension = g_str_has_suffix(name, TRACE_EXTENSION) ? strlen(TRACE_EXTENSION) : 0;

    return g_strndup(name, strlen(name) - extension);
}
