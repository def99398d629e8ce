#include "replay/byte_order.h"

#include "encode/values.h"
#include "formats/format_file.h"

struct page_swapper {
    GHashTable *steps; /* by event id: an array of struct step, one for each field */
    uint32_t long_size;
};

static void add_steps(GArray *steps, const Format *format, const GArray *fields, uint32_t long_size)
{
    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = &g_array_index(fields, struct field, i);
        const struct step step = step_of(format, field, long_size, STEP_BYTES, 1);
        /* The id is swapped first, and an IP address is in the network's order everywhere. */
        const bool is_in_order =
            field->offset == 0 || (!field->is_array && field->shown_as == SHOWN_AS_IP_ADDRESS);

        if (!is_in_order)
            g_array_append_val(steps, step);
    }
}

struct page_swapper *page_swapper_new(GHashTable *formats, uint32_t long_size)
{
    struct page_swapper *swapper = g_new(struct page_swapper, 1);
    GHashTableIter each;

    *swapper = (struct page_swapper){
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), long_size};
    g_hash_table_iter_init(&each, formats);
    for (void *event, *text; g_hash_table_iter_next(&each, &event, &text);) {
        g_autoptr(Format) format = format_from_text(event, text, NULL, NULL);

        if (!format)
            continue;
        GArray *steps = g_array_new(false, false, sizeof(struct step));
        add_steps(steps, format, format->common_fields, long_size);
        add_steps(steps, format, format->fields, long_size);
        g_hash_table_insert(swapper->steps, GUINT_TO_POINTER(format->id), steps);
    }
    return swapper;
}

void page_swapper_free(struct page_swapper *swapper)
{
    g_hash_table_unref(swapper->steps);
    g_free(swapper);
}

/* Reverses each whole element. */
static void swap_elements(uint8_t *bytes, size_t size, size_t width)
{
    for (size_t at = 0; width > 1 && at + width <= size; at += width)
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            const uint8_t byte = bytes[low];

            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
}

static void swap_field(const struct page_swapper *swapper, const struct step *step, uint8_t *record,
                       size_t length)
{
    const enum meaning meaning = step->type.meaning;
    const size_t offset = step->integer.offset;
    struct byte_range range;

    if (offset + (step->extent == EXTENT_TRAILING ? 0 : step->size) > length)
        return;
    if (step->extent == EXTENT_DATA_LOC || step->extent == EXTENT_REL_LOC)
        swap_elements(record + offset, sizeof(uint32_t), sizeof(uint32_t));
    if (!read_bytes(step, (struct byte_range){record, length}, &range))
        return;
    uint8_t *bytes = record + (range.bytes - record);
    if (is_scalar(meaning))
        swap_elements(bytes, range.size, range.size);
    else if (meaning == MEANS_NUMBERS || meaning == MEANS_STACK)
        swap_elements(bytes, range.size, step->type.width);
    else if (meaning == MEANS_CPU_MASK)
        swap_elements(bytes, range.size, swapper->long_size);
    else if (meaning == MEANS_SOCKET_ADDRESS)
        swap_elements(bytes, MIN(range.size, sizeof(uint16_t)), sizeof(uint16_t)); /* its family */
}

static void swap_record(const struct page_swapper *swapper, uint8_t *record, size_t length)
{
    swap_elements(record, sizeof(uint16_t), sizeof(uint16_t));
    const GArray *steps = g_hash_table_lookup(swapper->steps, GUINT_TO_POINTER(load16(record)));

    for (guint i = 0; steps && i < steps->len; i++)
        swap_field(swapper, &g_array_index(steps, struct step, i), record, length);
}

/* A big-endian compiler puts the type above the time. Any but a small event has a second word. */
static void swap_record_header(uint8_t *at, size_t left)
{
    const uint32_t word = GUINT32_FROM_BE(load32(at));
    const uint32_t type = word >> RECORD_DELTA_BITS;
    const uint32_t header = word << RECORD_TYPE_BITS | type;

    memcpy(at, &header, sizeof header);
    if (type == 0 || type > LAST_SMALL_RECORD_TYPE)
        swap_elements(at + sizeof header, MIN(left - sizeof header, sizeof word), sizeof word);
}

void page_swap(const struct page_swapper *swapper, const struct page_layout *layout, uint8_t *bytes,
               size_t size)
{
    struct record record;

    if (size < layout->data_offset)
        return;
    swap_elements(bytes, sizeof(uint64_t), sizeof(uint64_t));
    swap_elements(bytes + layout->commit_offset, layout->long_size, layout->long_size);
    struct page page = page_open(layout, bytes, size);
    const size_t used = (size_t)(page.end - bytes);
    if (page.lost_count)
        swap_elements(bytes + used, layout->long_size, layout->long_size);
    while (page.at < page.end) {
        swap_record_header(bytes + (page.at - bytes), (size_t)(page.end - page.at));
        if (!page_peek(&page, &record)) {
            page_skip(&page);
            continue;
        }
        swap_record(swapper, bytes + (record.bytes - bytes), record.length);
        page_pass(&page, &record);
    }
}
