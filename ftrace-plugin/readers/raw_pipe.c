#include "readers/raw_pipe.h"

#include "tracefs/cpu_stats.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_TRIES = 100,
    RETRY_PAUSE_US = 10000,
};

struct raw_pipe {
    struct page_source source;
    int instance;
    int page_count;
    struct iovec *slots; /* one for each page of a batch */
};

/* A read gives one page, and readv repeats it for each slot within one system call. splice would
 * take batches too, but allocates and clears a new page for each that it takes. */
static ssize_t take(struct page_source *source)
{
    const struct raw_pipe *pipe = (const struct raw_pipe *)source;
    ssize_t size;

    /* These errors usually pass. To take one for an empty buffer would end a flush too soon. */
    for (int tries = 0; (size = readv(source->fd, pipe->slots, pipe->page_count)) < 0 &&
                        (errno == EINTR || errno == ENOMEM || errno == EBUSY) && tries < MAX_TRIES;
         tries++)
        g_usleep(RETRY_PAUSE_US);
    /* ENODEV is a CPU that has no buffer yet. */
    return size < 0 && (errno == EAGAIN || errno == ENODEV) ? 0 : size;
}

static bool count_lost(struct page_source *source, uint64_t *count)
{
    struct cpu_stats stats;
    const bool is_known =
        cpu_stats_read(((struct raw_pipe *)source)->instance, source->cpu, &stats);

    *count = cpu_stats_lost(&stats);
    return is_known;
}

static void close_pipe(struct page_source *source)
{
    close(source->fd);
    g_aligned_free(source->pages);
    g_free(((struct raw_pipe *)source)->slots);
    g_free(source);
}

struct page_source *raw_pipe_open(int instance, int cpu, const struct page_layout *layout,
                                  GError **error)
{
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);
    const size_t count = page_batch_size(layout) / layout->size;
    const int fd = openat(instance, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0) {
        fail(error, EIO, "cannot open %s: %s%s", path, g_strerror(errno),
             errno == EMFILE
                 ? "; each CPU needs two descriptors, so raise the hard limit (ulimit -Hn)"
                 : "");
        return NULL;
    }
    struct raw_pipe *pipe = g_new(struct raw_pipe, 1);
    *pipe = (struct raw_pipe){
        .source = {.cpu = cpu,
                   .fd = fd,
                   .layout = *layout,
                   .batch_size = count * layout->size,
                   .pages = g_aligned_alloc(1, count * layout->size + PAGE_SLACK, 4096),
                   .take = take,
                   .count_lost = count_lost,
                   .close = close_pipe},
        .instance = instance,
        .page_count = (int)count,
        .slots = g_new(struct iovec, count)};
    for (size_t i = 0; i < count; i++)
        pipe->slots[i] = (struct iovec){pipe->source.pages + i * layout->size, layout->size};
    return &pipe->source;
}
