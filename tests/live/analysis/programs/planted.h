/* What the programs with planted causes share. In each, the thread "worker" stalls once. */
#ifndef PROBESD_TESTS_PLANTED_H
#define PROBESD_TESTS_PLANTED_H

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its name and its frame. */
#define NAMED static __attribute__((noinline, used))
#define KEEP_FRAME() __asm__ volatile("")
#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum {
    STALL_MS = 200,
    ROUNDS = 20,
    BAD_ROUND = 12,
};

static inline __attribute__((always_inline)) void sleep_ms(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    KEEP_FRAME();
}

static inline long cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void compute_ms(long milliseconds)
{
    for (const long end = cpu_ms() + milliseconds; cpu_ms() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static inline void be_named(const char *name)
{
    prctl(PR_SET_NAME, name);
}

/* The last CPU, at a real-time priority unless that is 0. */
static inline void share_one_cpu(int priority)
{
    cpu_set_t cpus;
    size_t last = CPU_SETSIZE - 1;

    MUST(sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0);
    while (!CPU_ISSET(last, &cpus))
        last--;
    CPU_ZERO(&cpus);
    CPU_SET(last, &cpus);
    MUST(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    MUST(!priority || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}) == 0);
}

static inline pthread_t start(void *(*run)(void *))
{
    pthread_t thread;

    MUST(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

#endif
