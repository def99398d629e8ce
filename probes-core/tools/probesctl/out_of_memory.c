#include "tools/probesctl/out_of_memory.h"

#include "lib/error.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <unistd.h>

G_GNUC_NORETURN static void end_without_memory(void)
{
    static const char message[] = "probesctl: out of memory\n";

    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_FAILED);
}

static void on_glib_message(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (level & G_LOG_LEVEL_ERROR && strstr(text, "failed to allocate"))
        end_without_memory();
    g_log_default_handler(domain, level, text, data);
}

/* With no memory for its message either, GLib aborts, or tries again until the stack overflows. */
static void on_crash(int signal_number)
{
    if (errno == ENOMEM)
        end_without_memory();
    raise(signal_number);
}

void name_lack_of_memory(void)
{
    const struct sigaction once = {.sa_handler = on_crash,
                                   .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK)};

    g_log_set_default_handler(on_glib_message, NULL);
    sigaction(SIGABRT, &once, NULL);
    sigaction(SIGTRAP, &once, NULL);
    sigaction(SIGSEGV, &once, NULL);
    /* Like GLib, rather than leave out of an answer what did not fit. */
    json_set_alloc_funcs(g_malloc, g_free);
}
