#include "lib/tracefs.h"

#include "lib/files.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_PLACE "/sys/kernel/tracing"

static bool refuse(const char *path, int cause, GError **error)
{
    if (cause == EROFS)
        return fail(error, cause, "tracefs at %s is read-only; run: mount -o remount,rw %s", path,
                    path);
    if (cause == EACCES)
        return fail(error, cause, "no permission to use tracefs at %s; run as root, with sudo",
                    path);
    if (cause == EPERM)
        return fail(error, cause,
                    "the kernel forbids tracing through %s, even to root; see whether "
                    "/sys/kernel/security/lockdown says confidentiality, and boot without that",
                    path);
    if (cause == ENOENT)
        return fail(
            error, cause,
            "%s has no trace events: tracefs is empty under kernel lockdown and "
            "without CONFIG_EVENT_TRACING, or it is hidden; boot a kernel that allows tracing",
            path);
    return fail(error, EIO, "cannot use tracefs at %s: %s", path, g_strerror(cause));
}

/* Takes `tracefs`, which is -1 with errno set if it could not be opened. */
static int if_usable(int tracefs, const char *path, enum tracefs_access access, GError **error)
{
    g_autofree char *header = tracefs >= 0 ? file_read(tracefs, "events/header_page") : NULL;

    if (header &&
        (access == TRACEFS_TO_READ || faccessat(tracefs, "instances", W_OK, AT_EACCESS) == 0))
        return tracefs;
    refuse(path, errno, error);
    if (tracefs >= 0)
        close(tracefs);
    return -1;
}

static int open_usable(const char *path, enum tracefs_access access, GError **error)
{
    return if_usable(directory_open(AT_FDCWD, path), path, access, error);
}

/* A mount that is attached nowhere: no other process sees it, and it goes with its descriptor. */
static int mount_privately(enum tracefs_access access, GError **error)
{
    const int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    const int mount =
        context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
            ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0)
            : -1;
    const int tracefs = mount >= 0 ? directory_open(mount, ".") : -1;
    const int cause = errno;

    if (mount >= 0)
        close(mount);
    if (context >= 0)
        close(context);
    if (tracefs >= 0)
        return if_usable(tracefs, "a private mount", access, error);
    if (cause == ENODEV)
        fail(error, cause, "this kernel has no tracefs; boot one that is built with CONFIG_FTRACE");
    else
        fail(error, EIO,
             "tracefs is not mounted, and cannot be: %s; run as root with CAP_SYS_ADMIN, or have "
             "root run: mount -t tracefs nodev " USUAL_PLACE,
             g_strerror(cause));
    return -1;
}

/* The latest first. */
static GPtrArray *find_mounts(const char *type, const char *subdirectory, GError **error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");

    if (!mounts) {
        fail(error, EIO, "cannot look for tracefs in /proc/self/mounts: %s", g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, type) == 0)
            g_ptr_array_insert(paths, 0, g_build_filename(mount->mnt_dir, subdirectory, NULL));
    endmntent(mounts);
    return paths;
}

/* The first cause of failure stays in `error`. */
static int open_any(const GPtrArray *paths, enum tracefs_access access, GError **error)
{
    int tracefs = -1;

    for (guint i = 0; paths && tracefs < 0 && i < paths->len; i++)
        tracefs = open_usable(paths->pdata[i], access, *error ? NULL : error);
    return tracefs;
}

int tracefs_open(const char *path, enum tracefs_access access, GError **error)
{
    if (*path)
        return open_usable(path, access, error);

    g_autoptr(GPtrArray) mounts = find_mounts("tracefs", NULL, error);
    g_autoptr(GError) cause = NULL;
    if (!mounts)
        return -1;
    /* A mount that is there and unusable is somebody's decision. */
    int tracefs = mounts->len ? open_any(mounts, access, &cause) : mount_privately(access, &cause);
    if (tracefs < 0) {
        /* Last, since a look into debugfs mounts tracefs there for everybody. */
        g_autoptr(GPtrArray) debug_mounts = find_mounts("debugfs", "tracing", NULL);

        tracefs = open_any(debug_mounts, access, &cause);
    }
    if (tracefs < 0)
        g_propagate_error(error, g_steal_pointer(&cause));
    return tracefs;
}
