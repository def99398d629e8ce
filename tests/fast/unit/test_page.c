#include "encode/page.h"
#include "support/fake_ring.h"
#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

static const struct {
    uint32_t page_size;
    uint32_t long_size;
} kernels[] = {{4096, 8}, {4096, 4}, {16384, 8}, {65536, 8}, {65536, 4}};

static FakeRing *ring;
static struct page_layout layout;
static uint8_t *copy;

static void begin(int kernel)
{
    g_autofree char *header =
        fake_header_page(kernels[kernel].page_size, kernels[kernel].long_size);

    ring = fake_ring_new(kernels[kernel].page_size, kernels[kernel].long_size);
    ck_assert(page_layout_parse(header, &layout, NULL));
}

static void finish(void)
{
    g_clear_pointer(&ring, fake_ring_free);
    g_clear_pointer(&copy, g_free);
}

/* In a block of its own, so that a sanitizer sees any read past the slack. */
static struct page open_part(size_t index, size_t size)
{
    g_free(copy);
    copy = g_malloc0(size + PAGE_SLACK);
    memcpy(copy, ring->pages->data + index * layout.size, size);
    return page_open(&layout, copy, size);
}

static struct page open_page(size_t index)
{
    return open_part(index, layout.size);
}

static void add(uint64_t time, uint32_t size)
{
    g_autofree char *bytes = g_strnfill(size, (char)size);

    fake_ring_add(ring, time, bytes, size);
}

static void assert_next(struct page *page, uint64_t time, uint32_t size)
{
    struct record record = {0};

    ck_assert(page_next(page, &record));
    ck_assert_uint_eq(record.time, time);
    ck_assert_uint_eq(record.length, (size + 3) & ~3U);
    ck_assert_uint_eq(record.bytes[0], (uint8_t)size);
    ck_assert_uint_eq(record.bytes[size - 1], (uint8_t)size);
}

static void assert_end(struct page *page, bool is_damaged)
{
    ck_assert(!page_next(page, &(struct record){0}));
    ck_assert_int_eq(page->is_damaged, is_damaged);
}

START_TEST(small_and_large_records)
{
    static const uint32_t sizes[] = {4, 9, 108, 112, 113, 116, 1000, 8};

    begin(_i);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        add(1000 + i * i, sizes[i]);
    struct page page = open_page(0);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_next(&page, 1000 + i * i, sizes[i]);
    assert_end(&page, false);
    ck_assert(!page.follows_loss);
}
END_TEST

START_TEST(a_record_that_fills_the_page)
{
    begin(_i);
    add(7, fake_ring_largest_record(ring));
    struct page page = open_page(0);
    assert_next(&page, 7, fake_ring_largest_record(ring));
    assert_end(&page, false);
}
END_TEST

START_TEST(time_extends)
{
    static const uint64_t deltas[] = {0, (1 << 27) - 1, 1 << 27, (UINT64_C(1) << 59) - 1, 1};
    uint64_t time = 0;

    begin(_i);
    for (size_t i = 0; i < G_N_ELEMENTS(deltas); i++)
        add(time += deltas[i], 8);
    struct page page = open_page(0);
    time = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(deltas); i++)
        assert_next(&page, time += deltas[i], 8);
    assert_end(&page, false);
}
END_TEST

static const struct {
    uint64_t before;
    uint64_t time;
} absolute_times[] = {
    {1000, UINT64_C(987654321012345)},
    {5000, 4000},
    {UINT64_C(3) << 59 | 100, UINT64_C(3) << 59 | 200},
    {(UINT64_C(3) << 59) - 10, UINT64_C(3) << 59 | 10},
};

START_TEST(absolute_time)
{
    const uint64_t time = absolute_times[_i].time;

    begin(0);
    add(absolute_times[_i].before, 8);
    fake_ring_add_raw(ring, FAKE_ABSOLUTE_TIME, (uint32_t)time, (uint32_t)(time >> 27));
    ring->time = time;
    add(time + 3, 12);
    struct page page = open_page(0);
    assert_next(&page, absolute_times[_i].before, 8);
    assert_next(&page, time + 3, 12);
    assert_end(&page, false);
}
END_TEST

START_TEST(a_discarded_record_is_skipped_and_its_time_counts)
{
    begin(_i);
    add(100, 8);
    fake_ring_add_raw(ring, FAKE_PADDING, 5, 12);
    fake_ring_add_raw(ring, 1, 0, 0xffffffff);
    ring->time += 5;
    add(110, 16);
    struct page page = open_page(0);
    assert_next(&page, 100, 8);
    assert_next(&page, 110, 16);
    assert_end(&page, false);
}
END_TEST

START_TEST(padding_without_a_time_ends_the_page)
{
    begin(_i);
    add(100, 8);
    fake_ring_add_raw(ring, FAKE_PADDING, 0, 0xdeadbeef);
    add(101, 8);
    struct page page = open_page(0);
    assert_next(&page, 100, 8);
    assert_end(&page, false);
}
END_TEST

START_TEST(lost_events_with_and_without_a_count)
{
    static const uint64_t counts[] = {0, 1, 4000000000};

    begin(_i);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        fake_ring_turn_page(ring, 100);
        add(100, 20);
        fake_ring_flag_loss(ring, counts[i]);
        struct page page = open_page(i);
        ck_assert(page.follows_loss);
        ck_assert_uint_eq(page.lost_count, counts[i]);
        assert_next(&page, 100, 20);
        assert_end(&page, false);
    }
}
END_TEST

START_TEST(a_count_is_not_read_from_past_the_page)
{
    begin(_i);
    add(1, fake_ring_largest_record(ring));
    fake_ring_set_commit(ring, ring->used | UINT32_C(3) << 30);
    const struct page page = open_page(0);
    ck_assert(page.follows_loss);
    ck_assert_uint_eq(page.lost_count, 0);
}
END_TEST

START_TEST(a_page_of_zeros_is_empty)
{
    begin(_i);
    fake_ring_turn_page(ring, 0);
    struct page page = open_page(0);
    assert_end(&page, false);
}
END_TEST

START_TEST(a_cut_page_keeps_its_whole_records)
{
    enum {
        STRIDE = 24,
        COUNT = 4
    };

    begin(_i);
    for (uint64_t i = 0; i < COUNT; i++)
        add(i, STRIDE - 4);
    for (size_t size = 0; size <= layout.data_offset + STRIDE * COUNT; size++) {
        const size_t whole = (size - MIN(size, layout.data_offset)) / STRIDE;
        struct page page = open_part(0, size);

        for (size_t i = 0; i < whole; i++)
            assert_next(&page, i, STRIDE - 4);
        assert_end(&page, whole < COUNT);
    }
}
END_TEST

START_TEST(a_length_beyond_the_page_is_damage)
{
    begin(_i);
    add(1, 8);
    fake_ring_set_commit(ring, layout.size - layout.data_offset + 4);
    struct page page = open_page(0);
    assert_end(&page, true);
}
END_TEST

static const struct {
    uint32_t type;
    uint32_t word;
} bad_records[] = {{0, 0},
                   {0, 4},
                   {0, 9},
                   {0, 4096},
                   {0, 0xfffffffc},
                   {28, 0},
                   {FAKE_PADDING, 0},
                   {FAKE_PADDING, 0xfffffffc}};

START_TEST(a_bad_record_ends_the_page)
{
    begin(0);
    add(1, 8);
    fake_ring_add_raw(ring, bad_records[_i].type, 1, bad_records[_i].word);
    add(2, 8);
    struct page page = open_page(0);
    assert_next(&page, 1, 8);
    assert_end(&page, true);
}
END_TEST

START_TEST(records_of_a_random_page_stay_inside_it)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    size_t records = 0;

    begin(_i);
    fake_ring_turn_page(ring, 0);
    for (int round = 0; round < 300; round++) {
        struct record record;

        for (size_t at = 0; at < 4096; at++)
            ring->pages->data[at] = (uint8_t)g_rand_int(random);
        fake_ring_set_commit(ring, (uint64_t)g_rand_int_range(random, 0, 4096));
        for (struct page page = open_page(0); page_next(&page, &record); records++)
            if (record.bytes < copy + layout.data_offset || record.bytes + record.length > page.end)
                ck_abort_msg("a record lies outside its page");
    }
    ck_assert_uint_gt(records, 0);
}
END_TEST

static const char *const bad_headers[] = {
    "",
    "field: local_t commit; offset:8; size:8;\n",
    "field: local_t commit; offset:8; size:2;\nfield: char data; offset:16; size:4080;\n",
    "field: local_t commit; offset:8; size:8;\nfield: char data; offset:12; size:4084;\n",
    "field: local_t commit; offset:8; size:8;\nfield: char data; offset:16; size:0;\n",
    "field: local_t commit; offset:8; size:8;\nfield: char data; offset:16; size:4081;\n",
};

START_TEST(a_bad_header_page_is_refused)
{
    g_autoptr(GError) error = NULL;

    ck_assert(!page_layout_parse(bad_headers[_i], &layout, &error));
    assert_contains(error->message, "header_page");
}
END_TEST

START_TEST(the_sub_buffer_size_overrides_the_header)
{
    g_autofree char *header = fake_header_page(4096, 4);
    const int directory = open(".", O_RDONLY | O_CLOEXEC);

    write_file("events/header_page", header);
    ck_assert(page_layout_read(directory, directory, &layout, NULL));
    ck_assert_uint_eq(layout.size, 4096);
    ck_assert_uint_eq(layout.long_size, 4);
    ck_assert_uint_eq(layout.data_offset, 12);
    write_file("buffer_subbuf_size_kb", "32\n");
    ck_assert(page_layout_read(directory, directory, &layout, NULL));
    ck_assert_uint_eq(layout.size, 32768);
    close(directory);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "pages");

    tcase_add_checked_fixture(tests, NULL, finish);
    ADD_TABLE_TEST(tests, small_and_large_records, kernels);
    ADD_TABLE_TEST(tests, a_record_that_fills_the_page, kernels);
    ADD_TABLE_TEST(tests, time_extends, kernels);
    ADD_TABLE_TEST(tests, absolute_time, absolute_times);
    ADD_TABLE_TEST(tests, a_discarded_record_is_skipped_and_its_time_counts, kernels);
    ADD_TABLE_TEST(tests, padding_without_a_time_ends_the_page, kernels);
    ADD_TABLE_TEST(tests, lost_events_with_and_without_a_count, kernels);
    ADD_TABLE_TEST(tests, a_count_is_not_read_from_past_the_page, kernels);
    ADD_TABLE_TEST(tests, a_page_of_zeros_is_empty, kernels);
    ADD_TABLE_TEST(tests, a_cut_page_keeps_its_whole_records, kernels);
    ADD_TABLE_TEST(tests, a_length_beyond_the_page_is_damage, kernels);
    ADD_TABLE_TEST(tests, a_bad_record_ends_the_page, bad_records);
    ADD_TABLE_TEST(tests, records_of_a_random_page_stay_inside_it, kernels);
    ADD_TABLE_TEST(tests, a_bad_header_page_is_refused, bad_headers);
    tcase_add_test(tests, the_sub_buffer_size_overrides_the_header);
}
