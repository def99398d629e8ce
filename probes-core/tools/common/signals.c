#include "tools/common/signals.h"

#include "lib/error.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/signalfd.h>

struct signal_watch {
    signal_fn *callback;
    void *data;
    int fd;
};

static gboolean on_signal(int fd, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    const struct signal_watch *watch = data;
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof info) == sizeof info)
        watch->callback(watch->data, (int)info.ssi_signo);
    return G_SOURCE_CONTINUE;
}

static void free_watch(void *watch)
{
    close(((struct signal_watch *)watch)->fd);
    g_free(watch);
}

guint watch_signals(signal_fn *callback, void *data, GError **error)
{
    struct sigaction hangup;
    sigset_t signals;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGUSR1);
    /* A blocked signal is delivered even if it was ignored, which would defeat nohup. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    const struct signal_watch watch = {callback, data,
                                       signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (watch.fd < 0)
        return fail(error, EIO, "cannot watch for signals: %s", g_strerror(errno));
    return g_unix_fd_add_full(G_PRIORITY_DEFAULT, watch.fd, G_IO_IN, on_signal,
                              g_memdup2(&watch, sizeof watch), free_watch);
}
