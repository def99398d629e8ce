#include "daemon/daemon.h"

#include "daemon/connection.h"
#include "daemon/limits.h"
#include "daemon/listener.h"
#include "daemon/requests.h"
#include "daemon/served_session.h"

#include <grp.h>

static void on_closed(struct connection *connection)
{
    if (connection->session)
        served_session_leave(connection->session, connection);
    g_ptr_array_remove(connection->daemon->connections, connection);
}

static void on_client(void *data, int socket)
{
    static const struct connection_handlers handlers = {serve_request, on_closed};
    struct daemon *daemon = data;
    struct connection *connection = connection_new(daemon, socket, &handlers);
    Control__Reply greeting = CONTROL__REPLY__INIT;
    g_autoptr(GError) refusal = NULL;

    if (peer_admit(daemon, socket, &connection->peer, &refusal) &&
        limits_admit_connection(daemon, &connection->peer, &refusal)) {
        g_ptr_array_add(daemon->connections, connection);
        greeting.has_protocol_version = true;
        greeting.protocol_version = WIRE_VERSION;
        connection_reply(connection, &greeting);
    } else {
        connection_answer(connection, refusal);
        connection_free(connection);
    }
}

static bool find_group(struct daemon *daemon, GError **error)
{
    const char *name = daemon->settings.group;
    const struct group *group = name ? getgrnam(name) : NULL;
    guint64 number = (gid_t)-1;

    if (name && !group && !g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        return fail(error, EINVAL, "--group: there is no group \"%s\"", name);
    daemon->group = group ? group->gr_gid : (gid_t)number;
    return true;
}

static void free_connection(void *connection)
{
    connection_free(connection);
}

struct daemon *daemon_new(const struct registry *registry, const struct daemon_settings *settings,
                          GError **error)
{
    struct daemon *daemon = g_new0(struct daemon, 1);

    daemon->registry = registry;
    daemon->settings = *settings;
    daemon->connections = g_ptr_array_new_with_free_func(free_connection);
    daemon->sessions = g_ptr_array_new();
    limits_set_defaults(&daemon->settings);
    plugin_cache_begin(&daemon->plugin_cache, registry);
    if (find_group(daemon, error))
        daemon->listener =
            listener_new(settings->socket_path, daemon->group, on_client, daemon, error);
    if (!daemon->listener)
        g_clear_pointer(&daemon, daemon_free);
    return daemon;
}

void daemon_shut_down(struct daemon *daemon)
{
    g_clear_pointer(&daemon->listener, listener_free);
    for (guint i = 0; i < daemon->sessions->len; i++)
        served_session_stop(daemon->sessions->pdata[i], NULL);
}

bool daemon_has_sessions(const struct daemon *daemon)
{
    return daemon->sessions->len > 0;
}

void daemon_free(struct daemon *daemon)
{
    g_clear_pointer(&daemon->listener, listener_free);
    while (daemon->sessions->len)
        served_session_abandon(daemon->sessions->pdata[0],
                               "the daemon exited before the trace was whole");
    plugin_cache_end(&daemon->plugin_cache);
    g_ptr_array_unref(daemon->sessions);
    g_ptr_array_unref(daemon->connections);
    g_free(daemon);
}
