/* The kernel's ring buffer: its sub-buffers, here called pages, and the records in them. */
#ifndef PROBESD_FTRACE_ENCODE_PAGE_H
#define PROBESD_FTRACE_ENCODE_PAGE_H

#include "lib/error.h"
#include "lib/hints.h"

#include <stdint.h>

#if G_BYTE_ORDER != G_LITTLE_ENDIAN
#error "probesd supports little-endian machines only"
#endif

/* Decoding loads whole words, so this much past a page must be readable. */
#define PAGE_SLACK 64
/* Enough to make the system calls cheap, and little enough to be decoded from the L2 cache. */
#define PAGE_BATCH_SIZE ((size_t)128 * 1024)

/* In the commit word of a page. */
#define LOST_EVENTS_FLAG (UINT32_C(1) << 31)

struct page_layout {
    uint32_t size;
    uint32_t long_size;
    uint32_t commit_offset;
    uint32_t data_offset;
};

static inline size_t page_batch_size(const struct page_layout *layout)
{
    return MAX(PAGE_BATCH_SIZE / layout->size, 1) * layout->size;
}

/* From events/header_page and, where there is one, buffer_subbuf_size_kb, which overrides its size.
 */
bool page_layout_read(int tracefs, int instance, struct page_layout *layout, GError **error);
bool page_layout_parse(const char *header_page, struct page_layout *layout, GError **error);

struct page {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t time;
    uint64_t lost_count; /* 0 where the kernel had no room to say */
    bool follows_loss;
    bool is_damaged; /* set when it is opened, or when a walk comes to the damage */
};

/* `size` is less than the layout's where a file was cut. */
struct page page_open(const struct page_layout *layout, const uint8_t *bytes, size_t size);

struct record {
    const uint8_t *bytes;
    uint32_t length; /* rounded up to four */
    uint64_t time;
};

enum {
    RECORD_TYPE_BITS = 5,
    RECORD_DELTA_BITS = 27,
    LAST_SMALL_RECORD_TYPE = 28,
    RECORD_TYPE_PADDING = 29,
    RECORD_TYPE_TIME_EXTEND = 30,
    RECORD_TYPE_ABSOLUTE_TIME = 31,
    PREFETCH_DISTANCE = 768,
};

static inline uint16_t load16(const uint8_t *at)
{
    uint16_t value;

    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load32(const uint8_t *at)
{
    uint32_t value;

    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load64(const uint8_t *at)
{
    uint64_t value;

    memcpy(&value, at, sizeof value);
    return value;
}

/* Steps over one record that is not an event: a time, padding or damage. */
void page_skip(struct page *page);

/* Looks at the next record, if it is a small event as nearly all are. */
static inline bool page_peek_small(const struct page *page, struct record *record)
{
    const uint32_t header = load32(page->at);
    const uint32_t length = (header & ((1U << RECORD_TYPE_BITS) - 1)) * 4;

    *record = (struct record){page->at + sizeof header, length,
                              page->time + (header >> RECORD_TYPE_BITS)};
    return length - 1 < LAST_SMALL_RECORD_TYPE * 4 && length < (size_t)(page->end - page->at);
}

/* The same for an event of any size. */
static inline bool page_peek(const struct page *page, struct record *record)
{
    if (LIKELY(page_peek_small(page, record)))
        return true;
    const uint64_t size = UINT64_C(4) + load32(record->bytes);
    const bool is_large = record->length == 0;

    record->bytes += 4;
    record->length = (uint32_t)size - 8;
    return is_large && size >= 12 && size % 4 == 0 && size <= (size_t)(page->end - page->at);
}

/* The id and the length that small records of one kind share. */
struct record_shape {
    uint64_t signature;
    size_t length;
};

#define SIGNATURE_MASK UINT64_C(0x0000ffff0000001f)
#define NO_SHAPE ((struct record_shape){UINT64_MAX, 0})

static inline struct record_shape shape_of(const struct record *record)
{
    const struct record_shape shape = {(uint64_t)load16(record->bytes) << 32 | record->length / 4,
                                       record->length};

    return record->length <= LAST_SMALL_RECORD_TYPE * 4 ? shape : NO_SHAPE;
}

/* Looks at the next record if it is of a known kind. Its end then does not depend on what was
 * loaded, so the processor can start on the record after it. */
static inline bool page_peek_shaped(const struct page *page, const struct record_shape *shape,
                                    struct record *record)
{
    const uint64_t start = load64(page->at);

    *record = (struct record){page->at + sizeof(uint32_t), (uint32_t)shape->length,
                              page->time + ((uint32_t)start >> RECORD_TYPE_BITS)};
    return (start & SIGNATURE_MASK) == shape->signature &&
           shape->length < (size_t)(page->end - page->at);
}

/* Steps over the record that a peek found. */
static inline void page_pass(struct page *page, const struct record *record)
{
    page->at = record->bytes + record->length;
    page->time = record->time;
}

static inline bool page_next(struct page *page, struct record *record)
{
    while (page->at < page->end) {
        if (page_peek(page, record)) {
            page_pass(page, record);
            return true;
        }
        page_skip(page);
    }
    return false;
}

#endif
