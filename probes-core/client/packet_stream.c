#include "client/packet_stream.h"

#include "lib/frame.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    PIPE_SIZE = 1024 * 1024,
    READ_SIZE = 256 * 1024,
};

struct packet_stream {
    int pipe;
    int poller;
    GString *bytes;
    size_t taken;
};

struct packet_stream *packet_stream_new(int poller, int *write_end)
{
    struct epoll_event readable = {.events = EPOLLIN};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return NULL;
    if (epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &readable) != 0) {
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    /* The default size works too. */
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    *write_end = ends[1];

    const struct packet_stream stream = {ends[0], poller, g_string_new(NULL), 0};
    return g_memdup2(&stream, sizeof stream);
}

void packet_stream_free(struct packet_stream *stream)
{
    epoll_ctl(stream->poller, EPOLL_CTL_DEL, stream->pipe, NULL);
    close(stream->pipe);
    g_string_free(stream->bytes, true);
    g_free(stream);
}

bool packet_stream_fill(struct packet_stream *stream)
{
    GString *bytes = g_string_erase(stream->bytes, 0, (gssize)stream->taken);
    const size_t kept = bytes->len;

    stream->taken = 0;
    g_string_set_size(bytes, kept + READ_SIZE);
    const ssize_t size = read(stream->pipe, bytes->str + kept, READ_SIZE);
    g_string_truncate(bytes, kept + (size_t)MAX(size, 0));
    /* A pipe at its end is always readable. */
    if (size == 0)
        epoll_ctl(stream->poller, EPOLL_CTL_DEL, stream->pipe, NULL);
    return size > 0;
}

int packet_stream_next(struct packet_stream *stream, const void **packet, size_t *size)
{
    int result;

    do
        result = next_frame((const uint8_t *)stream->bytes->str, stream->bytes->len, &stream->taken,
                            packet, size);
    while ((result == 0 || result == -ENODATA) && packet_stream_fill(stream));
    return result;
}
