#include "daemon/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    NUDGE_NS = 2000000
};

/* Some of the kernel's files act on the privileges of whoever writes, and FUSE is served by a
 * program that need not answer. */
static bool is_on_unsafe_filesystem(int fd)
{
    static const uint32_t unsafe[] = {PROC_SUPER_MAGIC,    SYSFS_MAGIC,    CGROUP_SUPER_MAGIC,
                                      CGROUP2_SUPER_MAGIC, DEBUGFS_MAGIC,  TRACEFS_MAGIC,
                                      SECURITYFS_MAGIC,    BINFMTFS_MAGIC, 0x65735546 /* FUSE */};
    struct statfs filesystem;

    if (fstatfs(fd, &filesystem) != 0)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++)
        if ((uint32_t)filesystem.f_type == unsafe[i])
            return true;
    return false;
}

static bool examine(int fd, const struct peer *peer, struct stat *status, GError **error)
{
    if (fd < 0)
        return fail(error, EINVAL, "the request came without a descriptor for its output");
    if (!peer->is_root && is_on_unsafe_filesystem(fd))
        return fail(error, EACCES,
                    "only root may send a trace to FUSE or to the kernel's own files; "
                    "use another place, or a pipe");
    return fstat(fd, status) == 0 ||
           fail(error, EIO, "cannot examine the output: %s", g_strerror(errno));
}

static bool is_harmless(const struct stat *status)
{
    const bool is_null_device = S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3);

    return is_null_device || S_ISFIFO(status->st_mode) ||
           /* A write by root would not clear these bits. */
           (S_ISREG(status->st_mode) && !(status->st_mode & (S_ISUID | S_ISGID)));
}

/* Other families, netlink above all, also act on the privileges of whoever writes. */
static bool is_local_stream(int fd)
{
    int domain = 0;
    int type = 0;

    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return domain == AF_UNIX && type == SOCK_STREAM;
}

bool descriptor_check_output(int fd, const struct peer *peer, GError **error)
{
    struct stat status = {0};

    if (!examine(fd, peer, &status, error))
        return false;
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return fail(error, EINVAL, "the output is not open for writing");
    return peer->is_root || is_harmless(&status) || is_local_stream(fd) ||
           fail(error, EACCES,
                "only root may send a trace to anything but a plain file, a pipe or a Unix "
                "stream socket");
}

bool descriptor_check_directory(int fd, const struct peer *peer, GError **error)
{
    struct stat status = {0};

    return examine(fd, peer, &status, error) &&
           (S_ISDIR(status.st_mode) ||
            fail(error, EINVAL, "a series of files needs the descriptor of a directory"));
}

static void on_nudge(int signal_number G_GNUC_UNUSED)
{
}

/* Closing waits for the server of a remote file, and for a lingering socket, also one that is
 * inside another's queue. A signal ends the second kind of wait. */
static void *close_without_lingering(void *data)
{
    static const struct itimerspec often = {{0, NUDGE_NS}, {0, NUDGE_NS}};
    g_autoptr(GArray) fds = data;
    struct sigevent nudge = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = gettid()};
    timer_t timer;

    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_nudge, .sa_flags = SA_RESTART}, NULL);
    const bool has_timer = timer_create(CLOCK_MONOTONIC, &nudge, &timer) == 0;
    if (has_timer)
        timer_settime(timer, 0, &often, NULL);
    for (guint i = 0; i < fds->len; i++)
        if (g_array_index(fds, int, i) >= 0)
            close(g_array_index(fds, int, i));
    if (has_timer)
        timer_delete(timer);
    return NULL;
}

void descriptors_close(const int *fds, guint count)
{
    if (count == 0 || (count == 1 && *fds < 0))
        return;
    GArray *copy = g_array_append_vals(g_array_new(false, false, sizeof *fds), fds, count);
    GThread *thread = g_thread_try_new("probesd-close", close_without_lingering, copy, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        close_without_lingering(copy);
}

void descriptor_close(int fd)
{
    descriptors_close(&fd, 1);
}
