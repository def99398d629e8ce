#include "encode/page.h"

#include "formats/format.h"
#include "lib/files.h"

#define LOST_COUNT_FLAG (UINT32_C(1) << 30)
#define ABSOLUTE_TIME_BITS 59

enum {
    MIN_PAGE_SIZE = 256,
    MAX_PAGE_SIZE = 1 << 20,
};

static bool is_page_size(uint64_t size)
{
    return size >= MIN_PAGE_SIZE && size <= MAX_PAGE_SIZE && size % 4 == 0;
}

bool page_layout_parse(const char *header_page, struct page_layout *layout, GError **error)
{
    g_autoptr(GArray) fields = fields_parse(header_page, NULL);
    const struct field *commit = fields ? fields_find(fields, "commit") : NULL;
    const struct field *data = fields ? fields_find(fields, "data") : NULL;

    if (!commit || !data || (commit->size != 4 && commit->size != 8) ||
        data->offset < commit->offset + commit->size || data->offset >= MIN_PAGE_SIZE ||
        data->offset % 4 || !is_page_size(data->offset + data->size))
        return fail(error, EBADMSG,
                    "events/header_page does not describe a page of the ring buffer");
    *layout =
        (struct page_layout){data->offset + data->size, commit->size, commit->offset, data->offset};
    return true;
}

bool page_layout_read(int tracefs, int instance, struct page_layout *layout, GError **error)
{
    g_autofree char *header_page = file_read(tracefs, "events/header_page");

    if (!header_page)
        return fail(error, EIO, "cannot read events/header_page: %s", g_strerror(errno));
    if (!page_layout_parse(header_page, layout, error))
        return false;
    g_autofree char *kilobytes = file_read(instance, "buffer_subbuf_size_kb");
    const uint64_t size = kilobytes ? g_ascii_strtoull(kilobytes, NULL, 10) * 1024 : 0;
    if (is_page_size(size))
        layout->size = (uint32_t)size;
    return true;
}

struct page page_open(const struct page_layout *layout, const uint8_t *bytes, size_t size)
{
    if (size < layout->data_offset)
        return (struct page){.at = bytes, .end = bytes, .is_damaged = true};

    /* The flags are added as negative ints, so the upper half of a long means nothing. */
    const uint32_t commit = load32(bytes + layout->commit_offset);
    const size_t length = commit & ~(LOST_EVENTS_FLAG | LOST_COUNT_FLAG);
    const size_t present = size - layout->data_offset;
    if (length > layout->size - layout->data_offset)
        return (struct page){.at = bytes, .end = bytes, .is_damaged = true};

    struct page page = {
        .at = bytes + layout->data_offset,
        .end = bytes + layout->data_offset + (MIN(length, present) & ~(size_t)3),
        .time = load64(bytes),
        .follows_loss = commit & LOST_EVENTS_FLAG,
        .is_damaged = length > present || length % 4,
    };
    if (page.follows_loss && commit & LOST_COUNT_FLAG && length + layout->long_size <= present)
        page.lost_count =
            layout->long_size == 8 ? load64(page.at + length) : load32(page.at + length);
    return page;
}

/* An absolute time has only 59 bits; wall clocks need the rest from the time before. */
static uint64_t complete_time(uint64_t low_bits, uint64_t previous)
{
    const uint64_t high_bits = previous >> ABSOLUTE_TIME_BITS << ABSOLUTE_TIME_BITS;
    const uint64_t time = high_bits | low_bits;

    return high_bits && time < previous ? time + (UINT64_C(1) << ABSOLUTE_TIME_BITS) : time;
}

void page_skip(struct page *page)
{
    const size_t left = (size_t)(page->end - page->at);
    const uint32_t header = load32(page->at);
    const uint32_t type = header & ((1U << RECORD_TYPE_BITS) - 1);
    const uint64_t delta = header >> RECORD_TYPE_BITS;
    const uint64_t word = load32(page->at + 4);
    const bool is_time = type >= RECORD_TYPE_TIME_EXTEND;
    const uint64_t size = is_time ? 8 : 4 + word;

    if (type == RECORD_TYPE_PADDING && delta == 0) {
        page->at = page->end;
        return;
    }
    if (type < RECORD_TYPE_PADDING || size > left || size % 4 || size < 8) {
        page->at = page->end;
        page->is_damaged = true;
        return;
    }
    const uint64_t time = is_time ? word << RECORD_DELTA_BITS | delta : delta;
    page->time =
        type == RECORD_TYPE_ABSOLUTE_TIME ? complete_time(time, page->time) : page->time + time;
    page->at += size;
}
