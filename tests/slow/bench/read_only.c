/* The limit that a tracer can approach: a pinned thread per CPU takes the kernel's pages and steps
 * over their records, and does nothing else. It shares no code with probesd.
 *
 *   read-only readv|splice BUFFER_KB READY_FILE GROUP:EVENT...
 *
 * Makes READY_FILE once it is recording. At SIGTERM it prints the events that it saw and those
 * lost.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 128 * 1024,

    HEADER_SIZE = sizeof(uint64_t) + sizeof(long),
};

struct reader {
    pthread_t thread;
    int cpu;
    uint64_t events;
};

static int instance;
static int stop_fd;
static bool uses_splice;

static bool try_set(const char *file, const char *value)
{
    const int fd = openat(instance, file, O_WRONLY | O_APPEND);
    const bool is_set = fd >= 0 && write(fd, value, strlen(value)) > 0;

    if (fd >= 0)
        close(fd);
    return is_set;
}

static void set(const char *file, const char *value)
{
    if (!try_set(file, value))
        err(1, "%s: %s", file, value);
}

static int open_for_cpu(int cpu, const char *file)
{
    char path[64];

    snprintf(path, sizeof path, "per_cpu/cpu%d/%s", cpu, file);
    const int fd = openat(instance, path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        err(1, "%s", path);
    return fd;
}

static uint64_t count_page(const uint32_t *page)
{
    const uint32_t *at = page + HEADER_SIZE / 4;
    const uint32_t *const end = at + (page[2] & 0x3fffffff) / 4;
    uint64_t events = 0;

    while (at < end && *at != 29) {
        const uint32_t type = *at & 31;

        events += type < 29;
        at += type >= 30 ? 2 : type == 0 || type == 29 ? 1 + at[1] / 4 : 1 + type;
    }
    return events;
}

static ssize_t take_batch(int fd, const int relay[2], const struct iovec *slots, int count)
{
    if (!uses_splice)
        return readv(fd, slots, count);
    const ssize_t size = splice(fd, NULL, relay[1], NULL, BATCH_SIZE, SPLICE_F_NONBLOCK);
    return size > 0 ? read(relay[0], slots->iov_base, (size_t)size) : size;
}

static void *read_cpu(void *data)
{
    struct reader *reader = data;
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    const int page_count = (int)(BATCH_SIZE / page_size);
    uint32_t *pages = aligned_alloc(page_size, BATCH_SIZE);
    struct iovec slots[BATCH_SIZE / 4096] = {0};
    struct pollfd watched[] = {{open_for_cpu(reader->cpu, "trace_pipe_raw"), POLLIN, 0},
                               {stop_fd, POLLIN, 0}};
    int relay[2];
    cpu_set_t own;
    uint64_t events = 0;

    for (size_t i = 0; i < (size_t)page_count; i++)
        slots[i] = (struct iovec){pages + i * page_size / 4, page_size};
    CPU_ZERO(&own);
    CPU_SET((size_t)reader->cpu, &own);
    if (!pages || sched_setaffinity(0, sizeof own, &own) || pipe(relay) ||
        fcntl(relay[1], F_SETPIPE_SZ, BATCH_SIZE) < 0)
        err(1, "reader");
    setpriority(PRIO_PROCESS, (id_t)gettid(), -20);
    while (poll(watched, 2, -1) > 0 && !watched[1].revents) {
        for (ssize_t size = BATCH_SIZE; size == BATCH_SIZE;) {
            size = take_batch(watched[0].fd, relay, slots, page_count);
            for (ssize_t at = 0; at < size; at += (ssize_t)page_size)
                events += count_page(pages + at / 4);
        }
    }
    while (read(watched[0].fd, pages, page_size) > 0)
        events += count_page(pages);
    reader->events = events;
    close(watched[0].fd);
    close(relay[0]);
    close(relay[1]);
    free(pages);
    return NULL;
}

static uint64_t count_lost(int cpu)
{
    char stats[512] = "";
    const int fd = open_for_cpu(cpu, "stats");
    const char *overrun =
        read(fd, stats, sizeof stats - 1) > 0 ? strstr(stats, "\noverrun:") : NULL;

    if (!overrun)
        errx(1, "CPU %d has no statistics", cpu);
    close(fd);
    return strtoull(overrun + strlen("\noverrun:"), NULL, 10);
}

static void configure(const char *buffer_kb, char **events)
{
    set("tracing_on", "0");
    set("trace_options", "norecord-cmd");
    set("trace_clock", "boot");
    set("buffer_size_kb", buffer_kb);
    set("buffer_percent", "25");
    for (char **event = events; *event; event++)
        if (strcmp(*event, "ftrace:print") != 0)
            set("set_event", *event);
    set("tracing_on", "1");
    for (char **event = events; *event; event++)
        if (strcmp(*event, "ftrace:print") == 0)
            set("options/copy_trace_marker", "1");
}

int main(int argc, char **argv)
{
    static struct reader readers[CPU_SETSIZE];
    char path[64];
    sigset_t termination;
    cpu_set_t cpus;
    int count = 0;

    if (argc < 5)
        errx(2, "usage: read-only readv|splice BUFFER_KB READY_FILE GROUP:EVENT...");
    uses_splice = strcmp(argv[1], "splice") == 0;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    sigprocmask(SIG_BLOCK, &termination, NULL);
    snprintf(path, sizeof path, "/sys/kernel/tracing/instances/read-only-%d", getpid());
    if (mkdir(path, 0700) || (instance = open(path, O_RDONLY)) < 0 ||
        (stop_fd = eventfd(0, 0)) < 0 || sched_getaffinity(0, sizeof cpus, &cpus))
        err(1, "%s", path);
    configure(argv[2], argv + 4);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        readers[count].cpu = cpu;
        if (CPU_ISSET((size_t)cpu, &cpus) &&
            pthread_create(&readers[count].thread, NULL, read_cpu, &readers[count]) == 0)
            count++;
    }
    if (mknod(argv[3], S_IFREG | 0600, 0))
        err(1, "%s", argv[3]);

    sigwaitinfo(&termination, NULL);
    try_set("options/copy_trace_marker", "0");
    set("tracing_on", "0");
    eventfd_write(stop_fd, 1);
    uint64_t events = 0;
    uint64_t lost = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(readers[i].thread, NULL);
        events += readers[i].events;
        lost += count_lost(readers[i].cpu);
    }
    printf("%" PRIu64 " %" PRIu64 "\n", events, lost);
    close(instance);
    if (rmdir(path))
        err(1, "%s", path);
    return 0;
}
