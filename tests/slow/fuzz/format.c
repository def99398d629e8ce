/* A format file, through to a layout, and records that are decoded with it. The input is a byte of
 * choices, and then parts: the group, the file, and each record without its id. */
#include "formats/print_format.h"
#include "slow/fuzz/decoding.h"
#include "support/fake_ring.h"

enum {
    WITH_SHORT_LONGS = 1 << 5,
    AVOIDING_TYPED = 1 << 6,
    RESTRICTED = 1 << 7,
    PAGE_SIZE = 8192,
};

static void check_records(const struct table *table, uint16_t id, struct input input,
                          uint8_t choices)
{
    const uint32_t long_size = table->options.long_size;
    const struct page_layout layout = {PAGE_SIZE, long_size, 8, 8 + long_size};
    g_autoptr(FakeRing) ring = fake_ring_new(PAGE_SIZE, long_size);
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    for (uint64_t time = UINT32_MAX; input.size; time++) {
        const struct input part = input_take_part(&input);
        const size_t size = MIN(sizeof id + part.size, fake_ring_largest_record(ring));
        uint8_t record[PAGE_SIZE];

        memcpy(mempcpy(record, &id, sizeof id), part.bytes, size - sizeof id);
        fake_ring_add(ring, time, record, size);
    }
    /* The last is cut after its records, so that reading past them shows. */
    for (size_t at = 0; at < ring->pages->len; at += PAGE_SIZE) {
        const bool is_last = at + PAGE_SIZE == ring->pages->len;

        g_ptr_array_add(pages,
                        g_bytes_new_static(ring->pages->data + at,
                                           is_last ? layout.data_offset + ring->used : PAGE_SIZE));
    }
    check_encoding(table, &layout, pages, choices);
}

static void run(struct input input)
{
    const uint8_t choices = input_take_byte(&input);
    g_autofree char *group = input_take_text(&input);
    g_autofree char *text = input_take_text(&input);
    g_autoptr(GError) error = NULL;
    struct format *format = format_parse(group, text, &error);

    g_assert_true(!format == (error != NULL));
    if (!format)
        return;
    struct table *table = fuzz_table_new(choices & WITH_SHORT_LONGS ? 4 : 8, choices);
    struct layout_options options = table->options;
    options.avoids_typed = choices & AVOIDING_TYPED;
    options.is_restricted = options.keeps_common_flags = choices & RESTRICTED;
    print_format_read(format, NULL);
    translation_table_add(table, format, event_layout_new(format, &options));
    check_records(table, format->id, input, choices);
    fuzz_table_free(table);
    format_free(format);
}

const struct fuzz_target format_target = {"format", NULL, run};
