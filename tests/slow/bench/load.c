/* Fixed amounts of kernel activity for tracer benchmarks and loss tests.
 *
 *   load sched N     N pipe round trips on every CPU: about 2N switches and 2N wakings each
 *   load syscalls N  N getppid() calls on every CPU
 *   load files N     N create/write/map/unlink rounds on every CPU, in the current directory
 *   load faults N    N rounds of mapping, touching and unmapping 64 pages on every CPU
 *   load timers N    N rounds of arming a timer, cancelling it and raising a signal on every CPU
 *   load marks N F   N lines "seq CPU I" written to the trace_marker file F from every CPU
 *
 * Prints the wall time in seconds. Build: cc -O2 -D_GNU_SOURCE -o load load.c
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void ping_pong(long rounds)
{
    int there[2], back[2];
    char byte = 0;
    if (pipe(there) || pipe(back))
        err(1, "pipe");
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    for (long i = 0; i < rounds; i++) {
        int ok = child ? write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1
                       : read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;
        if (!ok)
            err(1, "ping-pong");
    }
    if (child)
        wait(NULL);
}

static void churn_files(long rounds, int cpu)
{
    static char block[32768];
    char name[64];
    for (long i = 0; i < rounds; i++) {
        snprintf(name, sizeof name, "load-%d-%ld.tmp", cpu, i);
        int fd = open(name, O_CREAT | O_EXCL | O_RDWR, 0600);
        if (fd < 0 || write(fd, block, sizeof block) != sizeof block)
            err(1, "%s", name);
        volatile char *map = mmap(NULL, sizeof block, PROT_READ, MAP_SHARED, fd, 0);
        if (map == MAP_FAILED)
            err(1, "mmap");
        (void)map[0];
        munmap((void *)map, sizeof block);
        close(fd);
        unlink(name);
    }
}

static void write_marks(long count, int cpu, const char *marker)
{
    int fd = open(marker, O_WRONLY);
    if (fd < 0)
        err(1, "%s", marker);
    for (long i = 0; i < count; i++)
        if (dprintf(fd, "seq %d %ld", cpu, i) < 0)
            err(1, "%s", marker);
}

static void touch_pages(long rounds)
{
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = 64 * page_size;

    while (rounds--) {
        volatile char *map = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (map == MAP_FAILED)
            err(1, "mmap");
        for (size_t at = 0; at < size; at += page_size)
            map[at] = 1;
        munmap((void *)map, size);
    }
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

static void juggle_timers(long rounds)
{
    signal(SIGUSR1, ignore);
    while (rounds--) {
        alarm(100);
        alarm(0);
        raise(SIGUSR1);
    }
}

static void work(char **argv, int cpu)
{
    long count = strtol(argv[2], NULL, 10);
    if (!strcmp(argv[1], "sched"))
        ping_pong(count);
    else if (!strcmp(argv[1], "syscalls"))
        while (count--)
            syscall(SYS_getppid);
    else if (!strcmp(argv[1], "files"))
        churn_files(count, cpu);
    else if (!strcmp(argv[1], "faults"))
        touch_pages(count);
    else if (!strcmp(argv[1], "timers"))
        juggle_timers(count);
    else if (!strcmp(argv[1], "marks") && argv[3])
        write_marks(count, cpu, argv[3]);
    else
        errx(2, "unknown load '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: load sched|syscalls|files|faults|timers N, or load marks N TRACE_MARKER");
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        err(1, "sched_getaffinity");
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET((size_t)cpu, &allowed))
            continue;
        pid_t worker = fork();
        if (worker < 0)
            err(1, "fork");
        if (worker)
            continue;
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET((size_t)cpu, &one);
        if (sched_setaffinity(0, sizeof one, &one))
            err(1, "sched_setaffinity");
        work(argv, cpu);
        _exit(0);
    }
    int status, failed = 0;
    while (wait(&status) > 0)
        failed |= status;
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.4f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
    return failed != 0;
}
