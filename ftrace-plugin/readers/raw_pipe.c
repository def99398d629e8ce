#include "readers/raw_pipe.h"

#include "encode/page.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_TRIES = 100,
    RETRY_PAUSE_US = 10000,
};

bool raw_pipe_open(struct raw_pipe *pipe, int instance, int cpu, size_t page_size, GError **error)
{
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);
    const size_t count = MAX(PAGE_BATCH_SIZE / page_size, 1);

    *pipe = (struct raw_pipe){.page_count = (int)count, .batch_size = count * page_size};
    pipe->fd = openat(instance, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe->fd < 0)
        return fail(error, EIO, "cannot open %s: %s%s", path, g_strerror(errno),
                    errno == EMFILE
                        ? "; each CPU needs two descriptors, so raise the hard limit (ulimit -Hn)"
                        : "");
    pipe->pages = g_aligned_alloc(1, pipe->batch_size + PAGE_SLACK, 4096);
    pipe->slots = g_new(struct iovec, count);
    for (size_t i = 0; i < count; i++)
        pipe->slots[i] = (struct iovec){pipe->pages + i * page_size, page_size};
    return true;
}

void raw_pipe_close(struct raw_pipe *pipe)
{
    if (pipe->fd >= 0)
        close(pipe->fd);
    g_aligned_free(pipe->pages);
    g_free(pipe->slots);
}

/* A read gives one page, and readv repeats it for each slot within one system call. splice would
 * take batches too, but allocates and clears a new page for each that it takes. */
ssize_t raw_pipe_take(struct raw_pipe *pipe)
{
    ssize_t size;

    /* These errors usually pass. To take one for an empty buffer would end a flush too soon. */
    for (int tries = 0; (size = readv(pipe->fd, pipe->slots, pipe->page_count)) < 0 &&
                        (errno == EINTR || errno == ENOMEM || errno == EBUSY) && tries < MAX_TRIES;
         tries++)
        g_usleep(RETRY_PAUSE_US);
    /* ENODEV is a CPU that has no buffer yet. */
    return size < 0 && (errno == EAGAIN || errno == ENODEV) ? 0 : size;
}
