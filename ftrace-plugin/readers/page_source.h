/* Where one CPU's pages come from. Nothing here waits for events. */
#ifndef PROBESD_FTRACE_READERS_PAGE_SOURCE_H
#define PROBESD_FTRACE_READERS_PAGE_SOURCE_H

#include "encode/page.h"

#include <sys/types.h>

struct page_source {
    int cpu;
    int fd; /* readable when the buffer reaches its watermark */
    struct page_layout layout;
    size_t batch_size;
    uint8_t *pages; /* what was last taken */
    /* Takes a batch of pages, up to the latest event. Returns their size, which may be 0, or -1
     * with errno set. */
    ssize_t (*take)(struct page_source *source);
    /* How many events the buffer has ever lost. A failure leaves errno set. */
    bool (*count_lost)(struct page_source *source, uint64_t *count);
    void (*close)(struct page_source *source);
};

#endif
