/* Is shown each page of a sink before it is encoded, by the readers of all CPUs. */
#ifndef PROBESD_FTRACE_ENCODE_WATCHER_H
#define PROBESD_FTRACE_ENCODE_WATCHER_H

#include "encode/page.h"

/* The CPU of a page, and the times between which its session wants events. */
struct page_origin {
    int cpu;
    uint64_t begin;
    uint64_t end;
    uint64_t to_boot_time; /* added to a time of the page */
};

/* At the start of its owner's own struct. */
struct watcher {
    void (*add_page)(struct watcher *watcher, struct page page, const struct page_origin *origin);
};

static inline void watcher_add_page(struct watcher *watcher, struct page page,
                                    const struct page_origin *origin)
{
    watcher->add_page(watcher, page, origin);
}

#endif
