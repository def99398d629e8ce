/* Each way in which C leaves a function. The argument picks one, and a wrong result is status 1. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define KEPT __attribute__((noipa))
#else
#define KEPT __attribute__((noinline, used))
#endif

enum {
    NAP_US = 20000
};

static volatile int sink;
static jmp_buf escape;
static ucontext_t contexts[2];

KEPT static int deep(int n)
{
    const int result = n ? deep(n - 1) + 1 : 0;

    sink = result;
    return result;
}

KEPT static int identity(int n)
{
    return n;
}

KEPT static void nothing(void)
{
}

KEPT static int last_step(int n)
{
    usleep(NAP_US);
    return n * 2;
}

KEPT static int tail_caller(int n)
{
    return last_step(n + 1);
}

KEPT static int library_tail_caller(const char *text)
{
    return (int)strnlen(text, 9) ? getppid() : 0;
}

KEPT static int pointer_tail_caller(int (*function)(int), int n)
{
    return function(n);
}

KEPT __attribute__((cold)) static void complain(int n)
{
    sink = n;
}

KEPT static int with_cold_part(int n)
{
    if (n == 3) {
        complain(n);
        complain(sink);
        return -sink;
    }
    return n + sink * 0;
}

KEPT static int with_table(int n)
{
    switch (n) {
    case 0:
        return sink + 10;
    case 1:
        return sink ^ 11;
    case 2:
        return sink | 12;
    case 3:
        return 13 - sink;
    case 4:
        return sink * 3 + 14;
    case 5:
        return sink / 3 + 15;
    default:
        return 16;
    }
}

KEPT static int jumper(int n)
{
    if (n % 2)
        longjmp(escape, 1);
    return n;
}

KEPT static int migrant(int turn)
{
    cpu_set_t allowed;
    cpu_set_t one;

    sched_getaffinity(getppid(), sizeof allowed, &allowed);
    for (int cpu = 0, skipped = 0; cpu < CPU_SETSIZE; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && skipped++ == turn % CPU_COUNT(&allowed))
            sched_setaffinity(0, sizeof one, &one);
    }
    return turn;
}

static void *migrate(void *unused)
{
    for (int i = 0; i < 50; i++)
        migrant(i);
    void *volatile block = malloc(1);
    free(block);
    return unused;
}

KEPT static int yielder(int self)
{
    swapcontext(&contexts[self], &contexts[!self]);
    sink = self;
    return self;
}

static void coroutine(void)
{
    yielder(1);
}

static int run_coroutines(void)
{
    static char stack[1 << 16];

    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], coroutine, 0);
    yielder(0);
    return swapcontext(&contexts[0], &contexts[1]);
}

static int run_threads(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, migrate, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static int run_jumps(void)
{
    for (volatile int i = 0; i < 5; i++) {
        if (!setjmp(escape))
            jumper(i);
        usleep(NAP_US);
    }
    return 0;
}

static int run_plain(void)
{
    int sum = 0;

    nothing();
    for (int i = 0; i < 7; i++)
        sum += with_table(i);
    for (int i = 0; i < 5; i++)
        sum += with_cold_part(i);
    sum += identity(42) + tail_caller(1) + last_step(50) + pointer_tail_caller(abs, -5);
    return sum != 91 + 4 + 42 + 4 + 100 + 5 || library_tail_caller("x") != getppid();
}

int main(int count, char **words)
{
    const char *what = count > 1 ? words[1] : "";

    return strcmp(what, "deep") == 0         ? deep(199) != 199
           : strcmp(what, "longjmp") == 0    ? run_jumps()
           : strcmp(what, "threads") == 0    ? run_threads()
           : strcmp(what, "coroutines") == 0 ? run_coroutines()
                                             : run_plain();
}
