#include "control/cgroup_watch.h"

#include "lib/files.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

struct cgroup_watch {
    const GPtrArray *paths;
    ino_t *inodes; /* which the kernel does not use again */
    int inotify;
    const char *changed;
};

struct cgroup_watch *cgroup_watch_new(const GPtrArray *paths)
{
    struct cgroup_watch *watch = g_new(struct cgroup_watch, 1);

    *watch = (struct cgroup_watch){.paths = paths,
                                   .inodes = g_new0(ino_t, paths->len),
                                   .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    cgroup_watch_poll(watch);
    return watch;
}

void cgroup_watch_free(struct cgroup_watch *watch)
{
    if (watch->inotify >= 0)
        close(watch->inotify);
    g_free(watch->inodes);
    g_free(watch);
}

int cgroup_watch_fd(const struct cgroup_watch *watch)
{
    return watch->inotify;
}

bool cgroup_watch_poll(struct cgroup_watch *watch)
{
    char notices[4096];
    bool has_changed = false;

    while (read(watch->inotify, notices, sizeof notices) > 0)
        continue;
    for (guint i = 0; i < watch->paths->len; i++) {
        g_autofree char *parent = g_path_get_dirname(watch->paths->pdata[i]);
        struct stat cgroup;

        /* Each time, since the parent may be new as well. */
        inotify_add_watch(watch->inotify, parent, IN_CREATE);
        if (stat(watch->paths->pdata[i], &cgroup) == 0 && cgroup.st_ino != watch->inodes[i]) {
            watch->inodes[i] = cgroup.st_ino;
            watch->changed = watch->paths->pdata[i];
            has_changed = true;
        }
    }
    return has_changed;
}

bool cgroup_watch_was_used(const struct cgroup_watch *watch)
{
    g_autofree char *state_path = g_build_filename(watch->changed, "cgroup.events", NULL);
    g_autofree char *usage_path = g_build_filename(watch->changed, "cpu.stat", NULL);
    g_autofree char *state = file_read(AT_FDCWD, state_path);
    g_autofree char *usage = file_read(AT_FDCWD, usage_path);

    return !state || !usage || !g_str_has_prefix(state, "populated 0\n") ||
           !g_str_has_prefix(usage, "usage_usec 0\n");
}
