/* For LD_PRELOAD: fails allocation number $FAILING_ALLOCATION of the main thread, counted from the
 * program's start. At the first poll of the event loop, or else at the exit, it says how many there
 * have been. */
#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* glibc's own, under the names that it exports for this purpose. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static _Thread_local bool is_counting __attribute__((tls_model("initial-exec")));
static pid_t owner;
static long made;
static long failing;

__attribute__((constructor)) static void begin(void)
{
    const char *number = getenv("FAILING_ALLOCATION");

    failing = number ? strtol(number, NULL, 10) : 0;
    unsetenv("LD_PRELOAD");
    owner = getpid();
    is_counting = true;
}

static bool must_fail(void)
{
    /* A forked command has the same count. */
    if (!is_counting || ++made != failing || getpid() != owner)
        return false;
    errno = ENOMEM;
    return true;
}

EXPORT void *malloc(size_t size)
{
    return must_fail() ? NULL : real_malloc(size);
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    return must_fail() ? NULL : real_calloc(nmemb, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    return must_fail() ? NULL : real_realloc(ptr, size);
}

__attribute__((destructor)) static void end(void)
{
    if (is_counting)
        dprintf(STDERR_FILENO, "set up with %ld allocations\n", made);
    is_counting = false;
}

EXPORT int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    const struct timespec limit = {timeout / 1000, timeout % 1000 * 1000000L};

    end();
    return ppoll(fds, nfds, timeout < 0 ? NULL : &limit, NULL);
}
