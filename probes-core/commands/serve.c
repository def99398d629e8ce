#include "commands/serve.h"

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/log.h"
#include "commands/signals.h"
#include "config/units.h"

#include <signal.h>

enum {
    /* The list of sessions must fit in a message. */
    MOST_SESSIONS = 512,
    /* Clients choose their sessions' own deadlines, so those do not bound a shutdown. */
    SHUTDOWN_SECONDS = 15,
};

struct service {
    struct daemon *daemon;
    guint deadline; /* 0 until it is told to end */
    bool is_out_of_patience;
};

bool take_daemon_setting(struct daemon_settings *settings, const struct flag *flag,
                         const char *argument, GError **error)
{
    gint64 number = 0;

    if (strcmp(flag->name, "group") == 0) {
        settings->group = argument;
        return true;
    }
    if (strcmp(flag->name, "max-memory") == 0) {
        if (!parse_size(argument, 1024, &number, error))
            return false;
        settings->most_memory_kb = number;
        return number || fail(error, STATUS_BAD_USAGE, "--max-memory must be more than 0");
    }
    if (!g_ascii_string_to_signed(argument, 10, 1, MOST_SESSIONS, &number, NULL))
        return fail(error, STATUS_BAD_USAGE, "--max-sessions takes a number from 1 to %d",
                    MOST_SESSIONS);
    settings->most_sessions = number;
    return true;
}

static gboolean on_deadline(void *data)
{
    ((struct service *)data)->is_out_of_patience = true;
    return G_SOURCE_CONTINUE;
}

static void on_signal(void *data, int signal_number)
{
    struct service *service = data;

    if (signal_number != SIGTERM && signal_number != SIGINT && signal_number != SIGHUP)
        return;
    if (service->deadline) {
        service->is_out_of_patience = true;
    } else {
        service->deadline = g_timeout_add_seconds(SHUTDOWN_SECONDS, on_deadline, service);
        daemon_shut_down(service->daemon);
    }
}

static bool is_over(const struct service *service)
{
    return service->is_out_of_patience ||
           (service->deadline && !daemon_has_sessions(service->daemon));
}

bool serve(const struct registry *registry, const struct daemon_settings *settings, GError **error)
{
    struct service service = {0};
    guint signals = watch_signals(on_signal, &service, error);

    raise_descriptor_limit();
    service.daemon = signals ? daemon_new(registry, settings, error) : NULL;
    const bool has_started = service.daemon != NULL;
    if (has_started) {
        log_message("listening on %s", settings->socket_path);
        while (!is_over(&service))
            g_main_context_iteration(NULL, true);
        daemon_free(service.daemon);
    }
    g_clear_handle_id(&service.deadline, g_source_remove);
    g_clear_handle_id(&signals, g_source_remove);
    return has_started;
}
