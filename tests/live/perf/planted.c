/* Programs whose profiles are known. The tests build this with -O2 -fomit-frame-pointer. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Each keeps its frame: it is neither inlined nor left by a tail call. */
#define PLANTED __attribute__((noinline, used)) static
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum {
    HOLD_MS = 40,
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t lock_is_held;
static int there[2];
static int back[2];
static long count;

static long cpu_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

PLANTED void burn(long microseconds)
{
    for (const long end = cpu_us() + microseconds; cpu_us() < end;)
        for (int i = 0; i < 200000; i++)
            KEEP_FRAME();
}

PLANTED void parse_rows(void)
{
    burn(count * 750);
    KEEP_FRAME();
}

PLANTED void render_page(void)
{
    burn(count * 250);
    KEEP_FRAME();
}

PLANTED void refresh_cache(void)
{
    pthread_mutex_lock(&cache_lock);
    pthread_barrier_wait(&lock_is_held);
    usleep(HOLD_MS * 1000);
    pthread_mutex_unlock(&cache_lock);
    KEEP_FRAME();
}

PLANTED void handle_request(void)
{
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    KEEP_FRAME();
}

PLANTED void exchange(int to, int from)
{
    char byte = 0;

    if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
        exit(1);
}

PLANTED void *echo(void *unused)
{
    char byte;

    pthread_setname_np(pthread_self(), "echo");
    if (read(there[0], &byte, 1) == 1)
        for (;;)
            exchange(back[1], there[0]);
    return unused;
}

PLANTED void *janitor(void *unused)
{
    pthread_setname_np(pthread_self(), "janitor");
    for (long i = 0; i < count; i++) {
        refresh_cache();
        pthread_barrier_wait(&lock_is_held);
    }
    return unused;
}

/* The worker waits `count` times for the lock, after so many quick exchanges each time. */
PLANTED void contend(long exchanges)
{
    pthread_t thread;

    pthread_barrier_init(&lock_is_held, NULL, 2);
    if (pipe(there) != 0 || pipe(back) != 0)
        exit(1);
    if (exchanges)
        pthread_create(&thread, NULL, echo, NULL);
    pthread_create(&thread, NULL, janitor, NULL);
    pthread_setname_np(pthread_self(), "worker");
    for (long i = 0; i < count; i++) {
        for (long done = 0; done < exchanges; done++)
            exchange(there[1], back[0]);
        pthread_barrier_wait(&lock_is_held);
        handle_request();
        pthread_barrier_wait(&lock_is_held);
    }
    pthread_join(thread, NULL);
}

PLANTED void await_orders(void)
{
    char byte;

    if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) < 0)
        exit(1);
}

PLANTED void load_settings(void)
{
    for (long i = 0; i < count; i++)
        close(open("/dev/null", O_RDONLY));
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[1] : "";

    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "await") == 0)
        await_orders();
    if (strcmp(mode, "hot") == 0 || strcmp(mode, "await") == 0) {
        parse_rows();
        render_page();
    } else if (strcmp(mode, "lock") == 0) {
        contend(argc > 3 ? strtol(argv[3], NULL, 10) : 0);
    } else if (strcmp(mode, "open") == 0) {
        load_settings();
    } else {
        fputs("usage: planted hot MS | await MS | lock TIMES [EXCHANGES] | open TIMES\n", stderr);
        return 2;
    }
    return 0;
}
