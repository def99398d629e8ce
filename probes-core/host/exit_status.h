/* How processes end. All of this is safe in a signal handler. */
#ifndef PROBESD_HOST_EXIT_STATUS_H
#define PROBESD_HOST_EXIT_STATUS_H

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNAL_STATUS_BASE = 128
};

/* A status from wait, as a shell gives it. */
static inline int shell_status(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
}

/* Gives it its default action, in this thread at least. */
static inline void unblock_signal(int signal_number)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

_Noreturn static inline void die_by_signal(int signal_number)
{
    unblock_signal(signal_number);
    kill(getpid(), signal_number);
    _exit(SIGNAL_STATUS_BASE + signal_number);
}

#endif
