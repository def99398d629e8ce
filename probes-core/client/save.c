/* Saves a trace under a temporary name, and renames it once it is on the disk. */
#include "client/trace.h"
#include "output/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    DIRECTORY_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
};

/* The functions here return an errno. */

static mode_t type_of(int directory, const char *name)
{
    struct stat status;

    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) ? 0 : status.st_mode & S_IFMT;
}

static int open_without_links(const char *path, int *directory)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    int cause = 0;

    *directory = open(*path == '/' ? "/" : ".", DIRECTORY_FLAGS);
    if (*directory < 0)
        return errno;
    for (char **name = components; *name && !cause; name++) {
        const int next = openat(*directory, **name ? *name : ".", DIRECTORY_FLAGS | O_NOFOLLOW);

        if (next < 0)
            cause = errno == ENOTDIR && type_of(*directory, *name) == S_IFLNK ? ELOOP : errno;
        close(*directory);
        *directory = next;
    }
    return cause;
}

/* What the last component leads to, which need not exist. */
static char *follow_last_link(const char *path)
{
    char *at = g_strdup(path);

    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *target = g_file_read_link(at, NULL);
        g_autofree char *directory = g_path_get_dirname(at);

        if (!target)
            break;
        g_free(at);
        at = *target == '/' ? g_steal_pointer(&target) : g_build_filename(directory, target, NULL);
    }
    return at;
}

static int write_all(int fd, const struct probesd_trace *trace)
{
    for (size_t done = 0; done < trace->size;) {
        const ssize_t size = write(fd, trace->bytes + done, trace->size - done);

        if (size < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(size, 0);
    }
    return fsync(fd) ? errno : 0;
}

static bool is_being_written(int directory, const char *name)
{
    const int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    const bool is_locked = !file_lock(fd);

    if (fd >= 0)
        close(fd);
    return is_locked;
}

static int replace_file(int directory, const char *name, const struct probesd_trace *trace)
{
    g_autofree char *temporary =
        g_strdup_printf(".probesd-%d-%08x%08x", getpid(), g_random_int(), g_random_int());
    const mode_t type = type_of(directory, name);

    if (type && type != S_IFREG)
        return type == S_IFLNK ? ELOOP : type == S_IFDIR ? EISDIR : EEXIST;
    if (type && is_being_written(directory, name))
        return EBUSY;
    const int fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int cause = write_all(fd, trace);
    if (close(fd) != 0 && !cause)
        cause = errno;
    if (!cause && renameat(directory, temporary, directory, name) != 0)
        cause = errno;
    if (cause)
        unlinkat(directory, temporary, 0);
    return cause;
}

static int save(const struct probesd_trace *trace, const char *path, bool follows_links)
{
    g_autofree char *target = follows_links ? follow_last_link(path) : g_strdup(path);
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *name = g_path_get_basename(target);
    int directory = -1;
    int cause;

    if (!*target || g_str_has_suffix(target, "/"))
        return *target ? EISDIR : ENOENT;
    if (follows_links)
        cause = (directory = open(parent, DIRECTORY_FLAGS)) < 0 ? errno : 0;
    else
        cause = open_without_links(parent, &directory);
    if (directory >= 0) {
        cause = replace_file(directory, name, trace);
        close(directory);
    }
    return cause;
}

int probesd_trace_save(struct probesd_trace *trace, const char *path, unsigned flags)
{
    const bool has_known_flags = !(flags & ~PROBESD_FOLLOW_LINKS);
    const int cause = has_known_flags ? save(trace, path, flags & PROBESD_FOLLOW_LINKS) : 0;
    GError *error = NULL;

    if (!has_known_flags)
        fail(&error, EINVAL, "this library does not know the flags %#x", flags);
    else if (cause)
        fail(&error, cause, "cannot save the trace to %s: %s", path,
             cause == ELOOP && !flags ? "the path has a symbolic link in it"
             : cause == EEXIST        ? "it is not a regular file"
             : cause == EBUSY         ? FILE_IS_LOCKED
                                      : g_strerror(cause));
    return result_of(&trace->error, error);
}
