#include "tools/probesd/serve.h"

#include "config/units.h"
#include "lib/error.h"
#include "lib/log.h"
#include "tools/probesd/service_loop.h"

enum {
    /* The list of sessions must fit in a message. */
    MAX_SESSIONS = 512,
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
        return number || fail(error, EINVAL, "--max-memory must be more than 0");
    }
    if (!g_ascii_string_to_signed(argument, 10, 1, MAX_SESSIONS, &number, NULL))
        return fail(error, EINVAL, "--max-sessions takes a number from 1 to %d", MAX_SESSIONS);
    settings->most_sessions = number;
    return true;
}

static void *start(const struct registry *registry, const void *settings, GError **error)
{
    struct daemon *daemon = daemon_new(registry, settings, error);

    if (daemon)
        log_message("listening on %s", ((const struct daemon_settings *)settings)->socket_path);
    return daemon;
}

static void shut_down(void *daemon)
{
    daemon_shut_down(daemon);
}

static bool has_sessions(const void *daemon)
{
    return daemon_has_sessions(daemon);
}

static void free_daemon(void *daemon)
{
    daemon_free(daemon);
}

bool serve(const struct registry *registry, const struct daemon_settings *settings, GError **error)
{
    static const struct service_kind kind = {start, shut_down, has_sessions, free_daemon};

    return run_service(&kind, registry, settings, error);
}
