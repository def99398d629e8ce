#include "traced/address.h"

#include "lib/trust.h"
#include "protocol/wire.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#define SYSTEM_DIRECTORY "/run/perfetto"
#define SYSTEM_SOCKET SYSTEM_DIRECTORY "/traced-producer.sock"
#define PUBLIC_SOCKET "/tmp/perfetto-producer"

enum {
    CONNECT_SECONDS = 2
};

static int connect_to(const struct sockaddr *address, socklen_t size)
{
    const int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval timeout = {.tv_sec = CONNECT_SECONDS};

    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (connect(fd, address, size) == 0)
        return fd;
    const int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    return -cause;
}

static int connect_locally(const char *path, GError **error)
{
    struct sockaddr_un address;

    if (!wire_address(path, &address)) {
        fail(error, EINVAL, "\"%s\" cannot be the name of a socket", path);
        return -EINVAL;
    }
    if (*path == '@')
        address.sun_path[0] = '\0';
    return connect_to((struct sockaddr *)&address,
                      (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
}

static int connect_by_tcp(const char *address, const char *colon, GError **error)
{
    const size_t brackets = *address == '[' && colon > address + 1;
    g_autofree char *host = g_strndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
    struct addrinfo *found;
    const int failure =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    int fd = -ENOENT;

    if (failure) {
        fail(error, EIO, "cannot find %s: %s", host, gai_strerror(failure));
        return fd;
    }
    for (const struct addrinfo *entry = found; entry && fd < 0; entry = entry->ai_next)
        fd = connect_to(entry->ai_addr, entry->ai_addrlen);
    freeaddrinfo(found);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

bool address_peer_is_trusted(int socket)
{
    struct ucred peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           is_trusted_user(peer.uid);
}

int address_connect(const char *address, GError **error)
{
    const char *given = *address ? address : g_getenv("PERFETTO_PRODUCER_SOCK_NAME");
    const char *usual = access(SYSTEM_DIRECTORY, X_OK) == 0 ? SYSTEM_SOCKET : PUBLIC_SOCKET;
    const bool is_given = given && *given;
    /* The service's own setting may be a list. */
    g_autofree char *name = is_given ? g_strndup(given, strcspn(given, ",")) : g_strdup(usual);
    const char *colon = strrchr(name, ':');

    if (g_str_has_prefix(name, "vsock:")) {
        fail(error, EINVAL, "reach %s through traced_relay", name);
        return -1;
    }
    const bool is_tcp = colon && !strpbrk(name, "/@") && g_ascii_isdigit(colon[1]);
    const int fd = is_tcp ? connect_by_tcp(name, colon, error) : connect_locally(name, error);
    if (fd < 0 && !*error)
        fail(error, EIO, "cannot reach traced at %s: %s", name, g_strerror(-fd));
    if (fd < 0)
        return -1;
    /* Anybody may listen there, and would be given the whole machine's events. */
    if (!is_given && strcmp(name, PUBLIC_SOCKET) == 0 && !address_peer_is_trusted(fd)) {
        close(fd);
        fail(error, EIO, "another user is listening at %s; if that is your traced, say --traced %s",
             name, name);
        return -1;
    }
    return fd;
}
