#include "readers/page_builder.h"

struct page_builder page_builder_begin(const struct page_layout *layout, uint8_t *page)
{
    memset(page, 0, layout->data_offset);
    return (struct page_builder){.layout = layout, .page = page, .at = page + layout->data_offset};
}

size_t page_builder_room(const struct page_builder *builder)
{
    return (size_t)(builder->page + builder->layout->size - builder->at);
}

bool page_builder_is_empty(const struct page_builder *builder)
{
    return builder->at == builder->page + builder->layout->data_offset;
}

static void put_word(struct page_builder *builder, uint64_t value)
{
    builder->at = mempcpy(builder->at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

uint8_t *page_builder_add(struct page_builder *builder, uint64_t time, uint32_t size)
{
    if (page_builder_is_empty(builder)) {
        builder->time = time;
        memcpy(builder->page, &time, sizeof time);
    }
    /* An interrupt's record can come between the stamping and the writing of another. */
    uint64_t delta = time - MIN(time, builder->time);
    const bool is_small = size <= LAST_SMALL_RECORD_TYPE * 4;

    builder->time += delta;
    if (delta >> RECORD_DELTA_BITS) {
        put_word(builder, delta << RECORD_TYPE_BITS | RECORD_TYPE_TIME_EXTEND);
        put_word(builder, delta >> RECORD_DELTA_BITS);
        delta = 0;
    }
    put_word(builder, delta << RECORD_TYPE_BITS | (is_small ? size / 4 : 0));
    if (!is_small)
        put_word(builder, size + 4);
    builder->at += size;
    return builder->at - size;
}

void page_builder_end(const struct page_builder *builder)
{
    const uint32_t commit = (uint32_t)(builder->at - builder->page - builder->layout->data_offset) |
                            (builder->follows_loss ? LOST_EVENTS_FLAG : 0);

    if (page_builder_is_empty(builder))
        memcpy(builder->page, &builder->time, sizeof builder->time);
    memcpy(builder->page + builder->layout->commit_offset, &commit, sizeof commit);
}
