#include "host/guard.h"

#include "host/crash_cleanup.h"
#include "host/exit_status.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/status_line.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEEPEST_STACK = 64,
    OUTPUT_GRACE_MS = 300,
    HANDLER_LIMIT_SECONDS = 5,
    LAST_CHANCE_MS = 1000,
};

static const struct registry *guarded;
static pid_t guarded_pid;
static timer_t watchdog;
static _Atomic(const char *) entered;
static atomic_bool has_had_last_chance;
static atomic_bool has_recorded;
static atomic_bool may_exit;

static void set_watchdog(uint64_t milliseconds)
{
    const struct itimerspec expiry = {
        .it_value = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000 * NS_PER_MS)}};

    if (guarded)
        timer_settime(watchdog, 0, &expiry, NULL);
}

/* The first thread to fail ends the process. */
static void take_turn(void)
{
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;

    while (atomic_flag_test_and_set(&is_taken))
        pause();
    unblock_signal(SIGALRM);
    alarm(HANDLER_LIMIT_SECONDS);
}

static void say(const char *subject, const char *predicate)
{
    const char *const parts[] = {"probesd: ", subject, predicate,
                                 "; any trace ends with what had been written\n"};

    status_line_remove();
    for (size_t i = 0;
         i < G_N_ELEMENTS(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++)
        continue;
    if (atomic_load(&has_recorded))
        poll(NULL, 0, OUTPUT_GRACE_MS);
    alarm(0);
}

static const char *plugin_at(const void *address)
{
    Dl_info place;

    for (guint i = 0; guarded && dladdr(address, &place) && i < guarded->plugins->len; i++) {
        const struct plugin *plugin = guarded->plugins->pdata[i];

        if (strcmp(plugin->path, place.dli_fname) == 0)
            return plugin->entry.name;
    }
    return NULL;
}

/* From a copy, since this process has yet to clean up. The copy holds our claims until it is gone.
 * fork would wait for the allocator's locks. */
static void leave_core_dump(int signal_number)
{
    const pid_t copy = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

    if (copy == 0)
        die_by_signal(signal_number);
    if (copy > 0)
        TEMP_FAILURE_RETRY(waitpid(copy, NULL, 0));
}

/* Unwinding is not quite safe in a handler, but the process is lost anyway, and the alarm bounds
 * it. */
static void blame(const char *predicate)
{
    void *frames[DEEPEST_STACK];
    const char *culprit = NULL;

    take_turn();
    const int depth = guarded ? backtrace(frames, DEEPEST_STACK) : 0;
    for (int i = 0; !culprit && i < depth; i++)
        culprit = plugin_at(frames[i]);
    if (!culprit && gettid() == getpid())
        culprit = atomic_load(&entered);
    say(culprit ? culprit : "the host", predicate);
}

G_GNUC_NORETURN static void end_with(int status)
{
    crash_cleanup_begin(status);
    _exit(status);
}

G_GNUC_NORETURN static void end_without_memory(void)
{
    blame(" ran out of memory");
    end_with(STATUS_FAILED);
}

static void on_exit_call(void)
{
    if (atomic_load(&may_exit) || getpid() != guarded_pid)
        return;
    blame(" called exit()");
    end_with(STATUS_FAILED);
}

static void on_crash(int signal_number)
{
    if (getpid() != guarded_pid)
        die_by_signal(signal_number);
    /* GLib aborts without a word when it cannot even format one. */
    if (signal_number == SIGABRT && errno == ENOMEM)
        end_without_memory();
    blame(" crashed");
    leave_core_dump(signal_number);
    end_with(SIGNAL_STATUS_BASE + signal_number);
}

static void on_hang(int signal_number G_GNUC_UNUSED)
{
    const char *culprit = atomic_load(&entered);

    if (!culprit)
        return;
    /* The time may have passed while the whole process was stopped. */
    if (!atomic_exchange(&has_had_last_chance, true)) {
        set_watchdog(LAST_CHANCE_MS);
        return;
    }
    take_turn();
    say(culprit, " missed its deadline and is blocking the event loop");
    end_with(STATUS_FAILED);
}

static void on_glib_message(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (level & G_LOG_LEVEL_ERROR && strstr(text, "failed to allocate"))
        end_without_memory();
    g_log_default_handler(domain, level, text, data);
}

/* Before main, since GLib's own handler deadlocks if the very first allocations fail. */
__attribute__((constructor)) static void watch_allocations(void)
{
    g_log_set_default_handler(on_glib_message, NULL);
}

void guard_install(const struct registry *registry)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    const struct sigaction crash = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    const struct sigaction hang = {.sa_handler = on_hang, .sa_flags = SA_RESTART};
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX - 1};

    /* Like GLib, rather than leave out of a configuration what did not fit. */
    json_set_alloc_funcs(g_malloc, g_free);
    if (crash_cleanup_resume())
        return;
    sigaction(expiry.sigev_signo, &hang, NULL);
    if (timer_create(CLOCK_MONOTONIC, &expiry, &watchdog) != 0)
        return;
    /* The first call loads the unwinder, which a handler must not do. */
    backtrace(&(void *){NULL}, 1);
    guarded = registry;
    guarded_pid = getpid();
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
    if (atexit(on_exit_call) != 0 || at_quick_exit(on_exit_call) != 0)
        end_without_memory();
}

void guard_allow_exit(void)
{
    atomic_store(&may_exit, true);
}

void guard_enter(const char *plugin_name, uint64_t timeout_ms)
{
    if (guarded)
        crash_cleanup_prepare(guarded);
    atomic_store(&has_had_last_chance, false);
    atomic_store(&entered, plugin_name);
    if (timeout_ms) {
        atomic_store(&has_recorded, true);
        set_watchdog(timeout_ms);
    }
}

void guard_leave(void)
{
    atomic_store(&entered, NULL);
    set_watchdog(0);
}
