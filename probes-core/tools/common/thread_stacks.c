/* A thread that has overflowed its stack can handle the signal only on a spare one, and each must
 * set up its own. So this takes the place of the C library's pthread_create, for plugins too. */
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>

enum {
    SPARE_STACK_SIZE = 128 * 1024
};

typedef int create_fn(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

struct thread {
    void *(*run)(void *);
    void *data;
    char spare_stack[SPARE_STACK_SIZE];
};

static create_fn *create_thread;
static pthread_key_t own_thread;

static void free_thread(void *data)
{
    struct thread *thread = data;
    stack_t present;

    if (sigaltstack(NULL, &present) == 0 && present.ss_sp == thread->spare_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    g_free(thread);
}

static void prepare(void)
{
    *(void **)&create_thread = dlsym(RTLD_NEXT, "pthread_create");
    pthread_key_create(&own_thread, free_thread);
}

static void use_spare_stack(struct thread *thread)
{
    stack_t present;

    /* A sanitizer brings its own. */
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = thread->spare_stack, .ss_size = SPARE_STACK_SIZE}, NULL);
}

__attribute__((constructor)) static void begin_first_thread(void)
{
    static struct thread first;

    use_spare_stack(&first);
}

static void *begin_thread(void *data)
{
    struct thread *thread = data;

    pthread_setspecific(own_thread, thread);
    use_spare_stack(thread);
    return thread->run(thread->data);
}

__attribute__((visibility("default"))) int pthread_create(pthread_t *newthread,
                                                          const pthread_attr_t *attr,
                                                          void *(*start_routine)(void *), void *arg)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread *thread = g_try_new(struct thread, 1);

    pthread_once(&once, prepare);
    if (!thread)
        return EAGAIN;
    thread->run = start_routine;
    thread->data = arg;
    const int cause = create_thread(newthread, attr, begin_thread, thread);
    if (cause)
        g_free(thread);
    return cause;
}
