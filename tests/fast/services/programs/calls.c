/* Between two stops, it runs calls of every kind that an unwinder has to know. It is C++ too.
 * With an argument, it stops only once, in the innermost of many calls. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE __attribute__((noinline)) static
/* Keeps a call from becoming a jump. */
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

#ifdef __cplusplus
namespace space
{
#endif

static volatile size_t sink = 3;

SEPARATE void leaf(void)
{
    sink = sink * 5 % 64;
}

__attribute__((always_inline)) static inline void inlined(void)
{
    leaf(); /* the inlined call */
    sink++;
}

SEPARATE void with_alloca(void)
{
    char *bytes = (char *)alloca(sink + 1);

    __asm__ volatile("" : : "r"(bytes) : "memory");
    inlined();
}

SEPARATE void realigned(void)
{
    __attribute__((aligned(128))) char aligned[128];
    char *bytes = (char *)alloca(sink + 1);

    __asm__ volatile("" : : "r"(aligned), "r"(bytes) : "memory");
    with_alloca();
    AFTER_CALL();
}

SEPARATE void handler(int number)
{
    sink = (size_t)number;
    leaf();
    AFTER_CALL();
}

SEPARATE int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

SEPARATE void through_library(void)
{
    char letters[] = "bca";
    struct timespec now;

    qsort(letters, sizeof letters, 1, compare);
    clock_gettime(CLOCK_MONOTONIC, &now);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    AFTER_CALL();
}

SEPARATE void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        raise(SIGSTOP);
    AFTER_CALL();
}

#ifdef __cplusplus
}
using namespace space;
#endif

int main(int argc, char **argv)
{
    if (argc > 1) {
        recurse((int)strtol(argv[1], NULL, 10));
        return 0;
    }
    raise(SIGSTOP);
    realigned();
    through_library();
    raise(SIGSTOP);
    return 0;
}
