/* churn RATE: makes RATE short-lived processes a second until SIGTERM, and prints how many. */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

enum {
    BURSTS_PER_SECOND = 10
};

static volatile sig_atomic_t must_stop;

static void on_signal(int signal_number)
{
    must_stop = signal_number;
}

static int live_briefly(void *unused)
{
    (void)unused;
    return 0;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static _Alignas(16) char stack[16384];
    const double rate = argc == 2 ? strtod(argv[1], NULL) : 0;
    const double start = now();
    long made = 0;

    if (rate <= 0)
        errx(2, "usage: churn RATE");
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    while (!must_stop) {
        /* Sharing the memory makes a process several times cheaper than fork does. */
        for (; !must_stop && (double)made < (now() - start) * rate; made++)
            if (clone(live_briefly, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL) <
                    0 ||
                wait(NULL) < 0)
                err(1, "cannot make a process");
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / BURSTS_PER_SECOND}, NULL);
    }
    printf("%ld\n", made);
    return 0;
}
