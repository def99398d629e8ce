/* Pages of several CPUs, in any order, through the queue and the pairing. */
#include "spans/pairing.h"
#include "support/fake_ring.h"
#include "support/test.h"

#include <inttypes.h>

enum {
    EVENT_ID = 7,
    PAGE_BYTES = 4096,
    PLENTY = 1 << 20,
};

struct event {
    uint16_t id;
    uint16_t flags;
    int32_t pid;
    uint32_t key;
    uint32_t is_end;
};

struct fixture {
    struct span span;
    struct pairing *pairing;
    struct event_queue *queue;
    GString *closed;
};

static void close_span(struct span *span, struct open_span *open, enum span_outcome outcome,
                       const struct queued_event *end)
{
    GString *closed = ((struct fixture *)span)->closed;

    g_string_append_printf(closed, "%c%" PRIu64 "-", (char)open->key.words[0],
                           open->begin.record.time);
    if (outcome == SPAN_ENDED)
        g_string_append_printf(closed, "%" PRIu64 " ", end->record.time);
    else
        g_string_append(closed, outcome == SPAN_LOST        ? "lost "
                                : outcome == SPAN_CANCELLED ? "cancelled "
                                                            : "unfinished ");
}

static void take_event(void *data, const struct queued_event *queued)
{
    struct fixture *fixture = data;
    struct event event;

    memcpy(&event, queued->record.bytes, sizeof event);
    const struct span_key key = {&fixture->span, {event.key}};
    struct open_span *open = pairing_find(fixture->pairing, &key);
    if (!event.is_end)
        pairing_begin(fixture->pairing, &key, queued, sizeof *open, false);
    else if (open)
        pairing_end(fixture->pairing, open, queued);
}

static struct fixture *fixture_new(size_t queue_bytes, size_t open_bytes)
{
    struct fixture *fixture = g_new(struct fixture, 1);
    g_autoptr(Format) format =
        format_parse("test",
                     "name: edge\nID: 7\nformat:\n"
                     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                     "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                     "\tfield:u32 key;\toffset:8;\tsize:4;\tsigned:0;\n"
                     "\tfield:u32 is_end;\toffset:12;\tsize:4;\tsigned:0;\n\nprint fmt: \"\"\n",
                     NULL);

    fixture->span.close = close_span;
    fixture->pairing = pairing_new(open_bytes);
    fixture->queue = event_queue_new(queue_bytes, pairing_note_gap, fixture->pairing);
    fixture->closed = g_string_new(NULL);
    event_queue_subscribe(fixture->queue, format, take_event, fixture);
    return fixture;
}

static void finish(struct fixture *fixture, const char *expected)
{
    event_queue_deliver(fixture->queue, UINT64_MAX);
    pairing_finish(fixture->pairing);
    ck_assert_str_eq(g_strchomp(fixture->closed->str), expected);
    event_queue_free(fixture->queue);
    pairing_free(fixture->pairing);
    g_string_free(fixture->closed, true);
    g_free(fixture);
}

/* "a10 A20" begins the key a at the time 10 and ends it at 20. A first "!" follows a loss. */
static void add_page(const struct fixture *fixture, int cpu, const char *events)
{
    g_autoptr(FakeRing) ring = fake_ring_new(PAGE_BYTES, sizeof(long));
    g_autofree char *header = fake_header_page(PAGE_BYTES, sizeof(long));
    g_auto(GStrv) words = g_strsplit(events + (*events == '!'), " ", -1);
    struct page_layout layout;

    ck_assert(page_layout_parse(header, &layout, NULL));
    for (char **word = words; *word; word++)
        fake_ring_add(ring, g_ascii_strtoull(*word + 1, NULL, 10),
                      &(struct event){EVENT_ID, 0, 1, (uint32_t)g_ascii_tolower(**word),
                                      g_ascii_isupper(**word)},
                      sizeof(struct event));
    if (*events == '!')
        fake_ring_flag_loss(ring, 0);
    watcher_add_page(event_queue_watcher(fixture->queue),
                     page_open(&layout, ring->pages->data, PAGE_BYTES),
                     &(struct page_origin){.cpu = cpu, .end = UINT64_MAX});
}

START_TEST(the_order_in_which_cpus_are_read_makes_no_difference)
{
    static const char *const pages[3][2] = {
        {"a10 B22", "A45 c60"}, {"b15 A20", "b50 b55"}, {"a30 C33", "B70 C95"}};
    struct fixture *fixture = fixture_new(PLENTY, PLENTY);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    int next[3] = {0};

    while (next[0] + next[1] + next[2] < 6) {
        const int cpu = g_rand_int_range(random, 0, 3);

        if (next[cpu] < 2)
            add_page(fixture, cpu, pages[cpu][next[cpu]++]);
        if (next[0] && next[1] && next[2])
            event_queue_deliver(fixture->queue, 40);
    }
    ck_assert_str_eq(fixture->closed->str, "a10-20 b15-22 ");
    finish(fixture, "a10-20 b15-22 a30-45 b50-cancelled b55-70 c60-95");
}

/* CPU 1 may have lost an end of b and another beginning, at any time from 20 to 50. */
START_TEST(nothing_is_paired_across_a_loss)
{
    struct fixture *fixture = fixture_new(PLENTY, PLENTY);

    add_page(fixture, 0, "b12 B30 c60 D70");
    add_page(fixture, 1, "a10 A20");
    add_page(fixture, 1, "!d50");
    event_queue_deliver(fixture->queue, UINT64_MAX);
    ck_assert_uint_eq(pairing_take_losses(fixture->pairing).to_gaps, 1);
    finish(fixture, "a10-20 b12-lost d50-70 c60-unfinished");
}

START_TEST(a_full_queue_counts_what_it_drops_and_is_a_gap)
{
    struct fixture *fixture = fixture_new(6 * sizeof(struct event), PLENTY);

    add_page(fixture, 0, "a10 b11");
    add_page(fixture, 0, "A20 a30");
    ck_assert_uint_eq(event_queue_deliver(fixture->queue, 35), 2);
    add_page(fixture, 0, "A40 c50 C60");
    finish(fixture, "a10-lost c50-60 b11-lost");
}

START_TEST(the_oldest_are_lost_and_counted_when_too_many_are_open)
{
    struct fixture *fixture = fixture_new(PLENTY, 2 * sizeof(struct open_span));

    add_page(fixture, 0, "a10 b20 c30 A40 B50 C60");
    event_queue_deliver(fixture->queue, UINT64_MAX);
    ck_assert_uint_eq(pairing_take_losses(fixture->pairing).to_limit, 1);
    finish(fixture, "a10-lost b20-50 c30-60");
}

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "pairing");

    tcase_add_loop_test(tests, the_order_in_which_cpus_are_read_makes_no_difference, 0, 20);
    tcase_add_test(tests, nothing_is_paired_across_a_loss);
    tcase_add_test(tests, a_full_queue_counts_what_it_drops_and_is_a_gap);
    tcase_add_test(tests, the_oldest_are_lost_and_counted_when_too_many_are_open);
}
