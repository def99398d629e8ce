/* Writes records into a page as the kernel's ring buffer would. */
#ifndef PROBESD_FTRACE_READERS_PAGE_BUILDER_H
#define PROBESD_FTRACE_READERS_PAGE_BUILDER_H

#include "encode/page.h"

/* The most that a record takes beside its own bytes. */
#define RECORD_OVERHEAD 16

struct page_builder {
    const struct page_layout *layout;
    uint8_t *page;
    uint8_t *at;
    uint64_t time;
    bool follows_loss;
};

struct page_builder page_builder_begin(const struct page_layout *layout, uint8_t *page);
size_t page_builder_room(const struct page_builder *builder);
bool page_builder_is_empty(const struct page_builder *builder);
/* Returns where the record's bytes go. `size` is a multiple of four, and fits. */
uint8_t *page_builder_add(struct page_builder *builder, uint64_t time, uint32_t size);
void page_builder_end(const struct page_builder *builder);

#endif
