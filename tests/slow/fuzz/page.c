/* Pages of the ring buffer, through the encoder and the pairing, with the formats of the fixture.
 * The input is a byte of choices, and then parts: header_page, if it is not the fixture's, and each
 * page. */
#include "encode/values.h"
#include "formats/format_file.h"
#include "formats/translation.h"
#include "slow/fuzz/decoding.h"
#include "spans/pairing.h"
#include "tracefs/catalog.h"

#include <fcntl.h>

enum {
    /* Otherwise a page's length is made right, so that mutations can insert and delete. */
    WITH_OWN_LENGTHS = 1 << 5,
    WITH_WATCHER = 1 << 6,
    LENGTH_BITS = 30,
    SMALL_LIMIT = 4096,
};

static struct table *tables[TABLE_CHOICES + 1];
static struct page_layout usual_layout;
static int snapshot;

static void prepare(void)
{
    snapshot = open("snapshot", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_assert_true(page_layout_read(snapshot, snapshot, &usual_layout, NULL));
    g_autoptr(GPtrArray) events = catalog_of_snapshot(snapshot);
    g_autoptr(FakeHost) host = fake_host_new(&(const struct probesd_value){0});
    for (unsigned choices = 0; choices <= TABLE_CHOICES; choices++) {
        tables[choices] = fuzz_table_new(usual_layout.long_size, (uint8_t)choices);
        translation_add_events(&host->source, tables[choices], snapshot, events);
    }
}

struct stall {
    struct span span;
    struct pairing *pairing;
    struct integer woken;
    struct integer next;
};

static void check_wait(struct span *span G_GNUC_UNUSED, struct open_span *open,
                       enum span_outcome outcome, const struct queued_event *end)
{
    g_assert_true(outcome != SPAN_ENDED || end->record.time >= open->begin.record.time);
}

static void begin_wait(void *data, const struct queued_event *event)
{
    struct stall *stall = data;
    const struct span_key key = {&stall->span, {read_integer(&stall->woken, event->record.bytes)}};

    pairing_begin(stall->pairing, &key, event, sizeof(struct open_span), true);
}

static void end_wait(void *data, const struct queued_event *event)
{
    struct stall *stall = data;
    const struct span_key key = {&stall->span, {read_integer(&stall->next, event->record.bytes)}};
    struct open_span *open = pairing_find(stall->pairing, &key);

    if (open)
        pairing_end(stall->pairing, open, event);
}

static void watch(const struct page_layout *layout, const GPtrArray *pages)
{
    static struct format *waking, *switching;

    if (!waking) {
        waking = read_format(snapshot, "sched/sched_waking", NULL);
        switching = read_format(snapshot, "sched/sched_switch", NULL);
    }
    struct stall stall = {
        {check_wait},
        pairing_new(SMALL_LIMIT),
        integer_at(format_find(waking, "pid")->offset, sizeof(int32_t), true),
        integer_at(format_find(switching, "next_pid")->offset, sizeof(int32_t), true)};
    struct event_queue *queue = event_queue_new(SMALL_LIMIT, pairing_note_gap, stall.pairing);
    event_queue_subscribe(queue, waking, begin_wait, &stall);
    event_queue_subscribe(queue, switching, end_wait, &stall);
    for (guint i = 0; i < pages->len; i++) {
        struct input input;

        input.bytes = g_bytes_get_data(pages->pdata[i], &input.size);
        g_autofree uint8_t *bytes = copy_with_slack(input);
        const struct page page = page_open(layout, bytes, MIN(input.size, layout->size));
        watcher_add_page(event_queue_watcher(queue), page,
                         &(struct page_origin){.cpu = (int)(i % 3), .end = UINT64_MAX});
        event_queue_deliver(queue, page.time);
    }
    event_queue_deliver(queue, UINT64_MAX);
    pairing_finish(stall.pairing);
    event_queue_free(queue);
    pairing_free(stall.pairing);
}

static GBytes *take_page(struct input *input, const struct page_layout *layout, bool mends_length)
{
    const struct input part = input_take_part(input);
    const size_t size = MIN(part.size, layout->size);
    uint8_t *bytes = g_memdup2(part.bytes, size);

    if (mends_length && size >= layout->data_offset) {
        const uint32_t flags = load32(bytes + layout->commit_offset) >> LENGTH_BITS << LENGTH_BITS;
        const uint32_t commit = flags | (uint32_t)(size - layout->data_offset) / 4 * 4;

        memcpy(bytes + layout->commit_offset, &commit, sizeof commit);
    }
    return g_bytes_new_take(bytes, size);
}

static void run(struct input input)
{
    const uint8_t choices = input_take_byte(&input);
    g_autofree char *header_page = input_take_text(&input);
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct page_layout layout = usual_layout;

    page_layout_parse(header_page, &layout, NULL);
    while (input.size) {
        GBytes *page = take_page(&input, &layout, !(choices & WITH_OWN_LENGTHS));

        if (g_bytes_get_size(page))
            g_ptr_array_add(pages, page);
        else
            g_bytes_unref(page);
    }
    check_encoding(tables[choices & TABLE_CHOICES], &layout, pages, choices);
    if (choices & WITH_WATCHER)
        watch(&layout, pages);
}

const struct fuzz_target page_target = {"page", prepare, run};
