#include "lib/trust.h"

#include "lib/error.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

static bool read_id(char **environment, const char *variable, guint64 *id)
{
    const char *text = g_environ_getenv(environment, variable);

    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

bool find_sudo_user_in(char **environment, uid_t *uid, gid_t *gid)
{
    guint64 user;
    guint64 group;

    if (!read_id(environment, "SUDO_UID", &user))
        return false;
    *uid = (uid_t)user;
    *gid = read_id(environment, "SUDO_GID", &group) ? (gid_t)group : (gid_t)-1;
    return true;
}

bool find_sudo_user(uid_t *uid, gid_t *gid)
{
    return geteuid() == 0 && find_sudo_user_in(environ, uid, gid);
}

bool is_trusted_user(uid_t uid)
{
    uid_t sudo_uid;
    gid_t sudo_gid;

    return uid == 0 || uid == geteuid() ||
           (find_sudo_user(&sudo_uid, &sudo_gid) && uid == sudo_uid);
}

/* Root's group, or the one-person group that distributions with umask 002 give each user. */
static bool is_trusted_group(gid_t gid)
{
    const struct group *group = getgrgid(gid);

    if (!group || group->gr_mem[0])
        return false;
    const struct passwd *namesake = getpwnam(group->gr_name);
    return namesake && namesake->pw_gid == gid && is_trusted_user(namesake->pw_uid);
}

bool is_in_proc(int directory)
{
    struct statfs filesystem;

    return fstatfs(directory, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

struct walk {
    int directory;
    char *rest; /* the components still to follow */
    int links;
};

static bool walk_failed(GError **error)
{
    return fail(error, EIO, "%s", g_strerror(errno));
}

static bool enter(struct walk *walk, const char *name, int flags, GError **error)
{
    const int next = openat(walk->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

    if (next < 0)
        return walk_failed(error);
    if (walk->directory >= 0)
        close(walk->directory);
    walk->directory = next;
    return true;
}

static bool continue_at(struct walk *walk, const char *path, GError **error)
{
    char *rest = walk->rest ? g_strconcat(path, "/", walk->rest, NULL) : g_strdup(path);

    g_free(walk->rest);
    walk->rest = rest;
    return path[0] != '/' || enter(walk, "/", 0, error);
}

static char *take_component(struct walk *walk)
{
    char *component = walk->rest;
    char *slash = strchr(component, '/');

    walk->rest = slash ? g_strdup(slash + 1) : NULL;
    if (slash)
        *slash = '\0';
    return component;
}

/* Owner and target come from one descriptor, so the link cannot be swapped in between. */
static bool read_link(const struct walk *walk, const char *name, char target[PATH_MAX],
                      uid_t *owner)
{
    const int fd = openat(walk->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;

    if (fd < 0)
        return false;
    const ssize_t length = fstat(fd, &status) == 0 ? readlinkat(fd, "", target, PATH_MAX - 1) : -1;
    close(fd);
    if (length < 0)
        return false;
    target[length] = '\0';
    *owner = status.st_uid;
    return true;
}

/* Follows one component. Sets `last` when that was the final one. */
static bool step(struct walk *walk, char **last, GError **error)
{
    g_autofree char *name = take_component(walk);
    char target[PATH_MAX];
    uid_t owner;
    const bool is_link = *name && read_link(walk, name, target, &owner);

    if (is_link && !is_trusted_user(owner))
        return fail(error, EIO, "%s is a symbolic link that belongs to another user (uid %u)", name,
                    owner);
    if (is_link && !is_in_proc(walk->directory))
        return ++walk->links > MAX_LINKS ? fail(error, EIO, "%s", g_strerror(ELOOP))
                                         : continue_at(walk, target, error);
    if (walk->rest)
        return !*name || enter(walk, name, is_link ? 0 : O_NOFOLLOW, error);
    *last = g_strdup(*name ? name : ".");
    return true;
}

int open_parent_safely(const char *path, char **name, GError **error)
{
    struct walk walk = {.directory = AT_FDCWD};
    bool ok = (path[0] == '/' || enter(&walk, ".", 0, error)) && continue_at(&walk, path, error);

    *name = NULL;
    while (ok && walk.rest)
        ok = step(&walk, name, error);
    g_free(walk.rest);
    if (!ok && walk.directory >= 0)
        close(walk.directory);
    return ok ? walk.directory : -1;
}

static bool check_one(const char *path, GError **error)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return walk_failed(error);
    if (!is_trusted_user(status.st_uid))
        return fail(error, EIO, "%s belongs to another user (uid %u)", path, status.st_uid);
    /* In a sticky directory, such as /tmp, only an entry's owner can replace it. */
    if (S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX)
        return true;
    if (status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && !is_trusted_group(status.st_gid)))
        return fail(error, EIO, "other users can write to %s", path);
    return true;
}

bool check_tamper_proof(const char *real_path, GError **error)
{
    /* From the root down: once a directory has passed, what is in it stays put. */
    for (const char *slash = strchr(real_path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *directory = g_strndup(real_path, (gsize)MAX(slash - real_path, 1));

        if (!check_one(directory, error))
            return false;
    }
    return check_one(real_path, error);
}
