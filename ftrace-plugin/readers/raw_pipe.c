#include "readers/raw_pipe.h"

#include "decode/page.h"

#include <fcntl.h>
#include <unistd.h>

/* Enough to make the system calls cheap, and little enough to be decoded from the L2 cache. */
#define BATCH_SIZE ((size_t)128 * 1024)

bool raw_pipe_open(struct raw_pipe *pipe, int instance, int cpu, size_t page_size, GError **error)
{
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);

    *pipe = (struct raw_pipe){
        .relay = {-1, -1}, .page_size = page_size, .batch_size = MAX(BATCH_SIZE, page_size)};
    pipe->fd = openat(instance, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe->fd < 0 || pipe2(pipe->relay, O_NONBLOCK | O_CLOEXEC) != 0)
        return failure(
            error, EIO, "cannot open %s: %s%s", path, g_strerror(errno),
            errno == EMFILE
                ? "; each CPU needs four descriptors, so raise the hard limit (ulimit -Hn)"
                : "");
    /* If the pipe stays small, so do the batches. */
    fcntl(pipe->relay[1], F_SETPIPE_SZ, (int)pipe->batch_size);
    pipe->batch_size = MAX((size_t)fcntl(pipe->relay[1], F_GETPIPE_SZ) / page_size, 1) * page_size;
    pipe->pages = g_aligned_alloc(1, pipe->batch_size + PAGE_SLACK, 4096);
    return true;
}

void raw_pipe_close(struct raw_pipe *pipe)
{
    const int fds[] = {pipe->relay[0], pipe->relay[1], pipe->fd};

    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    g_aligned_free(pipe->pages);
}

ssize_t raw_pipe_splice(struct raw_pipe *pipe)
{
    const ssize_t moved =
        splice(pipe->fd, NULL, pipe->relay[1], NULL, pipe->batch_size, SPLICE_F_NONBLOCK);

    /* Whatever made it fail, the read that follows will get past it or report it. */
    return moved > 0 ? read(pipe->relay[0], pipe->pages, (size_t)moved) : 0;
}

ssize_t raw_pipe_read(struct raw_pipe *pipe)
{
    ssize_t size;

    do
        size = read(pipe->fd, pipe->pages, pipe->page_size);
    while (size < 0 && errno == EINTR);
    /* ENODEV is a CPU that has no buffer yet; the last two pass. */
    return size < 0 && (errno == EAGAIN || errno == ENODEV || errno == ENOMEM || errno == EBUSY)
               ? 0
               : size;
}
