#include "daemon/listener.h"

#include "lib/error.h"
#include "lib/log.h"
#include "protocol/wire.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    SYSTEMD_FIRST_FD = 3,
    RETRY_MS = 100,
    COMPLAINT_PERIOD_SECONDS = 60,
    SOCKET_KIND = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK,
};

struct listener {
    int socket;
    char *own_path; /* NULL for systemd's socket */
    guint watch;
    gint64 quiet_until;
    client_fn *on_client;
    void *data;
};

static bool is_socket_activated(void)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());

    return g_strcmp0(g_getenv("LISTEN_PID"), pid) == 0;
}

static int socket_option(int socket, int option)
{
    int value;

    return getsockopt(socket, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) ? -1 : value;
}

static bool adopt(struct listener *listener, GError **error)
{
    if (g_strcmp0(g_getenv("LISTEN_FDS"), "1") != 0 ||
        socket_option(SYSTEMD_FIRST_FD, SO_DOMAIN) != AF_UNIX ||
        socket_option(SYSTEMD_FIRST_FD, SO_TYPE) != SOCK_SEQPACKET ||
        socket_option(SYSTEMD_FIRST_FD, SO_ACCEPTCONN) != 1)
        return fail(error, EIO,
                    "systemd must pass one listening socket, of ListenSequentialPacket=PATH");
    listener->socket = SYSTEMD_FIRST_FD;
    fcntl(listener->socket, F_SETFD, FD_CLOEXEC);
    return g_unix_set_fd_nonblocking(listener->socket, true, NULL);
}

static bool cannot_listen(const char *path, const char *cause, GError **error)
{
    return fail(error, EIO, "cannot listen on %s: %s", path, cause);
}

/* A daemon that was killed leaves its socket behind. */
static bool remove_stale_socket(const struct sockaddr_un *address, GError **error)
{
    const char *path = address->sun_path;
    struct stat status;

    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return cannot_listen(path, "it exists and is not a socket", error);
    const int probe = socket(AF_UNIX, SOCKET_KIND, 0);
    if (probe < 0)
        return cannot_listen(path, g_strerror(errno), error);
    const int cause = connect(probe, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    close(probe);
    if (cause != ECONNREFUSED)
        return cannot_listen(
            path, cause == EACCES ? g_strerror(cause) : "another program is listening there",
            error);
    return unlink(path) == 0 || cannot_listen(path, g_strerror(errno), error);
}

static bool create(struct listener *listener, const char *path, gid_t group, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    struct sockaddr_un address;

    if (!wire_address(path, &address))
        return fail(error, EINVAL, "--listen: a socket's path has 1 to %zu bytes",
                    sizeof address.sun_path - 1);
    if (!remove_stale_socket(&address, error))
        return false;
    listener->socket = socket(AF_UNIX, SOCKET_KIND, 0);
    if (listener->socket < 0)
        return cannot_listen(path, g_strerror(errno), error);

    const mode_t mask = umask(0);
    mkdir(directory, 0755);
    umask(group == (gid_t)-1 ? 0177 : 0117);
    if (bind(listener->socket, (const struct sockaddr *)&address, sizeof address) == 0)
        listener->own_path = g_strdup(path);
    umask(mask);
    return (listener->own_path && lchown(path, (uid_t)-1, group) == 0 &&
            listen(listener->socket, SOMAXCONN) == 0) ||
           cannot_listen(path, g_strerror(errno), error);
}

static gboolean start_watching(void *data);

static void complain(struct listener *listener, int cause)
{
    if (g_get_monotonic_time() < listener->quiet_until)
        return;
    listener->quiet_until =
        g_get_monotonic_time() + (gint64)COMPLAINT_PERIOD_SECONDS * G_USEC_PER_SEC;
    log_message("new clients must wait: %s", g_strerror(cause));
}

static gboolean on_readable(int socket, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    struct listener *listener = data;
    const int client = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (client >= 0) {
        listener->on_client(listener->data, client);
    } else if (errno != EAGAIN) {
        complain(listener, errno);
        /* With no descriptor to spare, the socket stays readable. */
        listener->watch = g_timeout_add(RETRY_MS, start_watching, listener);
        return G_SOURCE_REMOVE;
    }
    return G_SOURCE_CONTINUE;
}

static gboolean start_watching(void *data)
{
    struct listener *listener = data;

    listener->watch = g_unix_fd_add(listener->socket, G_IO_IN, on_readable, listener);
    return G_SOURCE_REMOVE;
}

struct listener *listener_new(const char *path, gid_t group, client_fn *on_client, void *data,
                              GError **error)
{
    struct listener *listener = g_new(struct listener, 1);

    *listener = (struct listener){.socket = -1, .on_client = on_client, .data = data};
    if (is_socket_activated() ? adopt(listener, error) : create(listener, path, group, error))
        start_watching(listener);
    else
        g_clear_pointer(&listener, listener_free);
    return listener;
}

void listener_free(struct listener *listener)
{
    g_clear_handle_id(&listener->watch, g_source_remove);
    if (listener->own_path)
        unlink(listener->own_path);
    if (listener->socket >= 0)
        close(listener->socket);
    g_free(listener->own_path);
    g_free(listener);
}
