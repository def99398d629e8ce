#include "host/guard.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/status_line.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    DEEPEST_STACK = 64,
    OUTPUT_GRACE_MS = 300,
    HANDLER_LIMIT_SECONDS = 5,
};

static const struct registry *guarded;
static timer_t watchdog;
static _Atomic(const char *) entered;

static void say(const char *subject, const char *predicate)
{
    const char *const parts[] = {
        "probesd: ", subject, predicate,
        "; the trace ends with what had been written. Run probesd --reset to clean up\n"};

    status_line_remove();
    for (size_t i = 0;
         i < G_N_ELEMENTS(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++)
        continue;
    poll(NULL, 0, OUTPUT_GRACE_MS);
}

static const char *plugin_at(const void *address)
{
    Dl_info place;

    for (guint i = 0; dladdr(address, &place) && i < guarded->plugins->len; i++) {
        const struct plugin *plugin = guarded->plugins->pdata[i];

        if (strcmp(plugin->path, place.dli_fname) == 0)
            return plugin->entry.name;
    }
    return NULL;
}

/* Unwinding is not quite safe in a handler, but the process is lost anyway, and the alarm bounds
 * it. */
static void on_crash(int signal_number)
{
    void *frames[DEEPEST_STACK];
    const char *culprit = NULL;

    alarm(HANDLER_LIMIT_SECONDS);
    const int depth = backtrace(frames, DEEPEST_STACK);
    for (int i = 0; !culprit && i < depth; i++)
        culprit = plugin_at(frames[i]);
    if (!culprit && gettid() == getpid())
        culprit = atomic_load(&entered);
    say(culprit ? culprit : "the host", " crashed");
    raise(signal_number);
}

static void on_hang(int signal_number G_GNUC_UNUSED)
{
    const char *culprit = atomic_load(&entered);

    if (!culprit)
        return;
    say(culprit, " missed its deadline and is blocking the event loop");
    _exit(STATUS_FAILED);
}

void guard_install(const struct registry *registry)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    static char spare_stack[128 * 1024];
    const struct sigaction crash = {.sa_handler = on_crash,
                                    .sa_flags = (int)SA_RESETHAND | SA_ONSTACK};
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX - 1};
    stack_t present;

    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    sigaction(expiry.sigev_signo, &(struct sigaction){.sa_handler = on_hang}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &expiry, &watchdog) != 0)
        return;
    /* The first call loads the unwinder, which a handler must not do. */
    backtrace(&(void *){NULL}, 1);
    guarded = registry;
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
}

static void set_watchdog(uint64_t milliseconds)
{
    const struct itimerspec expiry = {
        .it_value = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000 * NS_PER_MS)}};

    if (guarded)
        timer_settime(watchdog, 0, &expiry, NULL);
}

void guard_enter(const char *plugin_name, uint64_t patience_ms)
{
    atomic_store(&entered, plugin_name);
    if (patience_ms)
        set_watchdog(patience_ms);
}

void guard_leave(void)
{
    atomic_store(&entered, NULL);
    set_watchdog(0);
}
