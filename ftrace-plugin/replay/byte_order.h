/* Turns the pages of a big-endian machine into those that a little-endian one would have written,
 * so that the encoder knows one order only. */
#ifndef PROBESD_FTRACE_REPLAY_BYTE_ORDER_H
#define PROBESD_FTRACE_REPLAY_BYTE_ORDER_H

#include "encode/page.h"

struct page_swapper;

/* `formats` has the texts of the format files, by event. */
struct page_swapper *page_swapper_new(GHashTable *formats, uint32_t long_size);
void page_swapper_free(struct page_swapper *swapper);

/* In place; any thread may call it. The arguments of trace_printk stay as they are, because only
 * its format tells them apart. */
void page_swap(const struct page_swapper *swapper, const struct page_layout *layout, uint8_t *bytes,
               size_t size);

#endif
