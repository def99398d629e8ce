#include "host/crash_cleanup.h"

#include "host/exit_status.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_VARIABLE "PROBESD_FAILED_WITH"
#define COMMAND_VARIABLE "PROBESD_COMMAND_PID"

enum {
    RESET_LIMIT_SECONDS = 60
};

/* A handler cannot allocate, so all but the digits is ready beforehand. */
static char status_setting[] = STATUS_VARIABLE "=000";
static char command_setting[] = COMMAND_VARIABLE "=0000000000";
static _Atomic pid_t command_pid;
static char **environment;
static _Atomic(char **) reset_command;

static int failure_status;

static void exit_as_failed(void)
{
    const char *text = g_getenv(COMMAND_VARIABLE);
    const pid_t pid = text ? (pid_t)g_ascii_strtoll(text, NULL, 10) : 0;
    sigset_t none;
    int status;

    alarm(0);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (pid > 0 && waitpid(pid, &status, 0) == pid && status)
        _exit(shell_status(status));
    _exit(failure_status);
}

static void on_overdue(int signal_number G_GNUC_UNUSED)
{
    _exit(failure_status);
}

bool crash_cleanup_resume(void)
{
    const char *status = g_getenv(STATUS_VARIABLE);

    if (!status)
        return false;
    failure_status = (int)g_ascii_strtoll(status, NULL, 10);
    unblock_signal(SIGALRM);
    signal(SIGALRM, on_overdue);
    alarm(RESET_LIMIT_SECONDS);
    /* Standard output may be the trace, and a user who cannot trace has nothing to reset. */
    if (atexit(exit_as_failed) != 0 || !freopen("/dev/null", "w", stdout) ||
        !freopen("/dev/null", "w", stderr))
        exit_as_failed();
    return true;
}

void crash_cleanup_prepare(const struct registry *registry)
{
    if (atomic_load(&reset_command))
        return;
    GPtrArray *settings = g_ptr_array_new();
    GPtrArray *words = g_ptr_array_new();

    g_ptr_array_add(settings, status_setting);
    g_ptr_array_add(settings, command_setting);
    for (char **setting = environ; *setting; setting++)
        g_ptr_array_add(settings, *setting);
    g_ptr_array_add(settings, NULL);
    environment = (char **)g_ptr_array_free(settings, false);

    g_ptr_array_add(words, program_invocation_name);
    g_ptr_array_add(words, (char *)"--reset");
    for (guint i = 0; i < registry->directories->len; i++)
        g_ptr_array_add(words, g_strconcat("--plugin-dir=", registry->directories->pdata[i], NULL));
    g_ptr_array_add(words, NULL);
    atomic_store(&reset_command, (char **)g_ptr_array_free(words, false));
}

void crash_cleanup_set_command(pid_t pid)
{
    atomic_store(&command_pid, pid);
}

static void fill_digits(char *setting, int number)
{
    for (char *digit = setting + strlen(setting) - 1; *digit != '='; number /= 10)
        *digit-- = (char)('0' + number % 10);
}

void crash_cleanup_begin(int status)
{
    char **words = atomic_load(&reset_command);

    if (!words)
        return;
    fill_digits(status_setting, status);
    fill_digits(command_setting, atomic_load(&command_pid));
    execve("/proc/self/exe", words, environment);
}
