#include "tools/common/signals.h"

#include "lib/error.h"

#include <glib-unix.h>
#include <sys/signalfd.h>

static gboolean on_signal(int fd, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    struct signals *signals = data;
    struct signalfd_siginfo info;

    while (read(fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGUSR1) {
            signals->sigusr1_count++;
        } else if (info.ssi_signo == SIGCHLD) {
            if (signals->child_ended)
                signals->child_ended(signals->data);
        } else if (signals->stop_count++ == 0) {
            signals->first_stop = (int)info.ssi_signo;
            signals->is_from_terminal = info.ssi_code == SI_KERNEL;
        }
    }
    return G_SOURCE_CONTINUE;
}

/* A blocked signal is delivered even if it was ignored, which would defeat nohup. Those of a crash
 * cannot wait for the loop. */
static void add_fatal_signals(sigset_t *set)
{
    static const int others[] = {SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH, SIGSEGV,
                                 SIGBUS,  SIGILL,  SIGFPE,  SIGABRT, SIGSYS, SIGTRAP};
    struct sigaction present;

    for (int number = 1; number <= SIGRTMAX; number++)
        if (sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaddset(set, number);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        sigdelset(set, others[i]);
}

bool signals_watch(struct signals *signals, GError **error)
{
    sigset_t set;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&set);
    add_fatal_signals(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->fd < 0)
        return fail(error, EIO, "cannot watch for signals: %s", g_strerror(errno));
    signals->watch = g_unix_fd_add(signals->fd, G_IO_IN, on_signal, signals);
    return true;
}

void signals_unwatch(struct signals *signals)
{
    if (signals->watch)
        close(signals->fd);
    g_clear_handle_id(&signals->watch, g_source_remove);
}

static gboolean do_nothing(void *data G_GNUC_UNUSED)
{
    return G_SOURCE_CONTINUE;
}

void wait_for_event(gint64 deadline_us)
{
    const gint64 left_ms = (deadline_us - g_get_monotonic_time()) / 1000 + 1;
    const guint timer = g_timeout_add((guint)CLAMP(left_ms, 0, G_MAXINT), do_nothing, NULL);

    g_main_context_iteration(NULL, true);
    g_source_remove(timer);
}
