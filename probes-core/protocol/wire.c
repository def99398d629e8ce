#include "protocol/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* The kernel's limit. It would close those that do not fit, and closing can block. */
    MAX_DESCRIPTORS = 253
};

union control_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
};

static const int errnos[] = {
    [CONTROL__OUTCOME__FAILED] = EIO,
    [CONTROL__OUTCOME__INVALID] = EINVAL,
    [CONTROL__OUTCOME__DATA_LOST] = ENOBUFS,
    [CONTROL__OUTCOME__DENIED] = EACCES,
    [CONTROL__OUTCOME__NO_SUCH_SESSION] = ESRCH,
    [CONTROL__OUTCOME__NAME_TAKEN] = EEXIST,
    [CONTROL__OUTCOME__OVER_LIMIT] = EDQUOT,
};

Control__Outcome wire_outcome(int code)
{
    for (size_t outcome = 0; outcome < G_N_ELEMENTS(errnos); outcome++)
        if (errnos[outcome] == code)
            return (Control__Outcome)outcome;
    return CONTROL__OUTCOME__FAILED;
}

int wire_errno(Control__Outcome outcome)
{
    return (size_t)outcome < G_N_ELEMENTS(errnos) ? errnos[outcome] : EIO;
}

bool wire_address(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return *path &&
           g_strlcpy(address->sun_path, path, sizeof address->sun_path) < sizeof address->sun_path;
}

GBytes *wire_pack(const ProtobufCMessage *message)
{
    uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));

    return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}

int wire_send(int socket, GBytes *message, int fd)
{
    struct iovec part = {(void *)g_bytes_get_data(message, NULL), g_bytes_get_size(message)};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    union control_space control = {.bytes = {0}};

    if (part.iov_len > WIRE_LARGEST_MESSAGE)
        return -EMSGSIZE;
    if (fd >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(sizeof fd);
    }
    return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static void collect_descriptors(struct msghdr *header, GArray *fds)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part))
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS)
            g_array_append_vals(fds, CMSG_DATA(part),
                                (guint)((part->cmsg_len - CMSG_LEN(0)) / sizeof(int)));
}

ssize_t wire_receive_bytes(int socket, void *bytes, size_t capacity, GArray *fds)
{
    struct iovec part = {bytes, capacity};
    union control_space control;
    struct msghdr header = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = fds ? sizeof control : 0};
    const ssize_t size = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (size < 0)
        return -errno;
    if (fds)
        collect_descriptors(&header, fds);
    return size == 0 ? -ECONNRESET : header.msg_flags & MSG_TRUNC ? -EMSGSIZE : size;
}

int wire_receive(int socket, const ProtobufCMessageDescriptor *type, ProtobufCMessage **message,
                 GArray *fds)
{
    g_autofree uint8_t *bytes = g_malloc(WIRE_LARGEST_MESSAGE);
    const ssize_t size = wire_receive_bytes(socket, bytes, WIRE_LARGEST_MESSAGE, fds);

    *message = NULL;
    if (size < 0)
        return (int)size;
    *message = protobuf_c_message_unpack(type, NULL, (size_t)size, bytes);
    return *message ? 0 : -EBADMSG;
}
