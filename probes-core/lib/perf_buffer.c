#include "lib/perf_buffer.h"

#include <glib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open_in_group(struct perf_event_attr attribute, int pid, int cpu, int leader,
                       unsigned long flags)
{
    attribute.size = sizeof attribute;
    return (int)syscall(SYS_perf_event_open, &attribute, pid, cpu, leader,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t perf_buffer_size(size_t wanted)
{
    size_t size = page_size();

    while (size <= wanted / 2)
        size *= 2;
    return size;
}

bool perf_buffer_map(struct perf_buffer *buffer, int event, size_t size)
{
    void *map = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);

    if (map != MAP_FAILED)
        *buffer = (struct perf_buffer){map, size, g_malloc(MIN(size, UINT16_MAX))};
    return map != MAP_FAILED;
}

void perf_buffer_unmap(struct perf_buffer *buffer)
{
    if (buffer->control)
        munmap(buffer->control, page_size() + buffer->size);
    g_free(buffer->joined);
    *buffer = (struct perf_buffer){0};
}

const struct perf_event_header *perf_buffer_record(const struct perf_buffer *buffer,
                                                   uint64_t position)
{
    const uint8_t *data = (const uint8_t *)buffer->control + buffer->control->data_offset;
    const size_t offset = position & (buffer->size - 1);
    const size_t before_end = buffer->size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);

    if (G_LIKELY(record->size <= before_end))
        return record;
    memcpy(mempcpy(buffer->joined, record, before_end), data, record->size - before_end);
    return (const void *)buffer->joined;
}
