#include "tools/probesd/serve.h"

#include "lib/descriptor_limit.h"
#include "lib/log.h"
#include "lib/units.h"
#include "tools/common/signals.h"

enum {
    /* The list of sessions must fit in a message. */
    MAX_SESSIONS = 512,
    /* Clients choose their sessions' own deadlines, so those do not bound a shutdown. */
    SHUTDOWN_SECONDS = 15,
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
        settings->max_memory_kb = number;
        return number || fail(error, EINVAL, "--max-memory must be more than 0");
    }
    if (!g_ascii_string_to_signed(argument, 10, 1, MAX_SESSIONS, &number, NULL))
        return fail(error, EINVAL, "--max-sessions takes a number from 1 to %d", MAX_SESSIONS);
    settings->max_sessions = number;
    return true;
}

static bool begin(struct signals *signals, GError **error)
{
    raise_descriptor_limit();
    return signals_watch(signals, error);
}

/* Returns until when the sessions may take to stop. */
static gint64 await_signal(const struct signals *signals)
{
    while (!signals->stop_count)
        g_main_context_iteration(NULL, true);
    return g_get_monotonic_time() + (gint64)SHUTDOWN_SECONDS * G_USEC_PER_SEC;
}

static bool may_wait(const struct signals *signals, gint64 deadline_us)
{
    return signals->stop_count == 1 && g_get_monotonic_time() < deadline_us;
}

void serve_clients(const struct registry *registry, const struct daemon_settings *settings,
                   GError **error)
{
    struct signals signals = {0};
    struct daemon *daemon = begin(&signals, error) ? daemon_new(registry, settings, error) : NULL;

    if (daemon) {
        log_message("listening on %s", settings->socket_path);
        const gint64 deadline_us = await_signal(&signals);
        daemon_shut_down(daemon);
        while (daemon_has_sessions(daemon) && may_wait(&signals, deadline_us))
            wait_for_event(deadline_us);
        daemon_free(daemon);
    }
    signals_unwatch(&signals);
}

void serve_traced(const struct registry *registry, const struct producer_settings *settings,
                  GError **error)
{
    struct signals signals = {0};
    struct producer *producer =
        begin(&signals, error) ? producer_new(registry, settings, error) : NULL;

    if (producer) {
        const gint64 deadline_us = await_signal(&signals);
        producer_shut_down(producer);
        while (producer_has_sessions(producer) && may_wait(&signals, deadline_us))
            wait_for_event(deadline_us);
        producer_free(producer);
    }
    signals_unwatch(&signals);
}
