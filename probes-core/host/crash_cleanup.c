#include "host/crash_cleanup.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define STATUS_VARIABLE "PROBESD_FAILED_WITH"

enum {
    RESET_LIMIT_SECONDS = 60
};

/* A handler cannot allocate, so all but the digits is ready beforehand. */
static char status_setting[] = STATUS_VARIABLE "=000";
static char **environment;
static _Atomic(char **) command;

static int failure_status;

static void exit_as_failed(void)
{
    _exit(failure_status);
}

static void on_overdue(int signal_number G_GNUC_UNUSED)
{
    _exit(failure_status);
}

bool aftermath_resume(void)
{
    const char *status = g_getenv(STATUS_VARIABLE);

    if (!status)
        return false;
    failure_status = (int)g_ascii_strtoll(status, NULL, 10);
    signal(SIGALRM, on_overdue);
    alarm(RESET_LIMIT_SECONDS);
    /* Standard output may be the trace, and a user who cannot trace has nothing to reset. */
    if (atexit(exit_as_failed) != 0 || !freopen("/dev/null", "w", stdout) ||
        !freopen("/dev/null", "w", stderr))
        exit_as_failed();
    return true;
}

void aftermath_prepare(const struct registry *registry)
{
    if (atomic_load(&command))
        return;
    GPtrArray *settings = g_ptr_array_new();
    GPtrArray *words = g_ptr_array_new();

    g_ptr_array_add(settings, status_setting);
    for (char **setting = environ; *setting; setting++)
        g_ptr_array_add(settings, *setting);
    g_ptr_array_add(settings, NULL);
    environment = (char **)g_ptr_array_free(settings, false);

    g_ptr_array_add(words, program_invocation_name);
    g_ptr_array_add(words, (char *)"--reset");
    for (guint i = 0; i < registry->directories->len; i++)
        g_ptr_array_add(words, g_strconcat("--plugin-dir=", registry->directories->pdata[i], NULL));
    g_ptr_array_add(words, NULL);
    atomic_store(&command, (char **)g_ptr_array_free(words, false));
}

void aftermath_begin(int status)
{
    char **words = atomic_load(&command);

    if (!words)
        return;
    for (char *digit = status_setting + strlen(status_setting) - 1; *digit != '='; status /= 10)
        *digit-- = (char)('0' + status % 10);
    execve("/proc/self/exe", words, environment);
}
