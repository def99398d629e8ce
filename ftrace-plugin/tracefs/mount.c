#include "tracefs/mount.h"

#include "lib/files.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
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

static int open_usable(const char *path, enum tracefs_access access, GError **error)
{
    const int tracefs = directory_open(AT_FDCWD, path);
    g_autofree char *header = tracefs >= 0 ? file_read(tracefs, "events/header_page") : NULL;

    if (header &&
        (access == TRACEFS_TO_READ || faccessat(tracefs, "instances", W_OK, AT_EACCESS) == 0))
        return tracefs;
    refuse(path, errno, error);
    if (tracefs >= 0)
        close(tracefs);
    return -1;
}

static GPtrArray *find_mounts(GError **error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");

    if (!mounts) {
        fail(error, EIO, "cannot look for tracefs in /proc/self/mounts: %s", g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_type, "tracefs") == 0)
            g_ptr_array_insert(paths, 0, g_strdup(mount->mnt_dir));
        else if (strcmp(mount->mnt_type, "debugfs") == 0)
            g_ptr_array_add(paths, g_build_filename(mount->mnt_dir, "tracing", NULL));
    }
    endmntent(mounts);
    return paths;
}

int tracefs_open(const char *path, enum tracefs_access access, GError **error)
{
    if (*path)
        return open_usable(path, access, error);

    g_autoptr(GPtrArray) mounts = find_mounts(error);
    g_autoptr(GError) first_cause = NULL;
    if (!mounts)
        return -1;
    for (guint i = 0; i < mounts->len; i++) {
        const int tracefs = open_usable(mounts->pdata[i], access, i ? NULL : &first_cause);

        if (tracefs >= 0)
            return tracefs;
    }
    g_autofree char *filesystems = file_read(AT_FDCWD, "/proc/filesystems");
    if (first_cause)
        g_propagate_error(error, g_steal_pointer(&first_cause));
    else if (filesystems && !strstr(filesystems, "tracefs"))
        fail(error, ENODEV,
             "this kernel has no tracefs; boot one that is built with CONFIG_FTRACE");
    else
        fail(error, ENOENT,
             "tracefs is not mounted; run: sudo mount -t tracefs nodev " USUAL_PLACE);
    return -1;
}
