#include "perf/ring_buffer.h"

#include <time.h>
#include <unistd.h>

int open_perf_event(struct perf_event_attr attr, pid_t pid, int cpu, int group, unsigned long flags)
{
    attr.sample_type |= COMMON_SAMPLE_TYPE;
    attr.sample_id_all = true;
    /* Tracepoints and hardware events refuse the boot clock. */
    attr.use_clockid = true;
    attr.clockid = CLOCK_MONOTONIC;
    return perf_open_in_group(attr, pid, cpu, group, flags);
}

bool ring_buffer_open(struct ring_buffer *ring, int cpu, size_t size, GError **error)
{
    /* An event of our own process, which needs no rights and outlives the CPU going offline. */
    const struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_DUMMY,
                                          .disabled = true,
                                          .exclude_kernel = true,
                                          .watermark = true,
                                          .wakeup_watermark = (uint32_t)(size / 4)};

    *ring = (struct ring_buffer){.cpu = cpu};
    ring->fd = open_perf_event(owner, getpid(), cpu, -1, 0);
    if (ring->fd < 0)
        return fail(error, EIO, "cannot make a buffer for CPU %d: %s", cpu, g_strerror(errno));
    if (perf_buffer_map(&ring->buffer, ring->fd, size))
        return true;
    const int cause = errno;
    close(ring->fd);
    return fail(
        error, cause == EPERM ? EPERM : EIO, "cannot map %zu KiB for CPU %d: %s", size / 1024, cpu,
        cause == EPERM ? "raise kernel.perf_event_mlock_kb or ulimit -l" : g_strerror(cause));
}

void ring_buffer_close(struct ring_buffer *ring)
{
    perf_buffer_unmap(&ring->buffer);
    close(ring->fd);
}
