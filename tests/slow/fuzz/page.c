/* Pages of the ring buffer, through the encoder and the watcher, with the formats of the fixture.
 * The input is a byte of choices, and then parts: header_page, if it is not the fixture's, and each
 * page. */
#include "formats/translation.h"
#include "slow/fuzz/decoding.h"
#include "tracefs/catalog.h"

#include <fcntl.h>

enum {
    /* Otherwise a page's length is made right, so that mutations can insert and delete. */
    WITH_OWN_LENGTHS = 1 << 5,
    WITH_WATCHER = 1 << 6,
    LENGTH_BITS = 30,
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

static struct watch_rule rule_for(const char *event, const char *key, enum watch_role role)
{
    struct format *format = read_format(snapshot, event, NULL);
    const struct field *field = fields_find(format->fields, key);
    const struct watch_rule rule = {.role = role,
                                    .id = format->id,
                                    .least_length = field->offset + field->size,
                                    .key = integer_at(field->offset, field->size, true)};

    format_free(format);
    return rule;
}

static void watch(const struct page_layout *layout, const GPtrArray *pages)
{
    static struct watch_rule rules[2];
    g_autoptr(FakeHost) host = fake_host_new(NULL);
    struct watcher *watcher = watcher_new(&host->source);

    if (!rules[0].id) {
        rules[0] = rule_for("sched/sched_waking", "pid", WATCH_BEGINS);
        rules[1] = rule_for("sched/sched_switch", "next_pid", WATCH_ENDS);
    }
    watcher_add_trigger(watcher, (struct watched_trigger){"stall", 1000000, true, true});
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        watcher_add_rule(watcher, &rules[i]);
    for (guint i = 0; i < pages->len; i++) {
        struct input input;

        input.bytes = g_bytes_get_data(pages->pdata[i], &input.size);
        g_autofree uint8_t *bytes = copy_with_slack(input);
        const struct page page = page_open(layout, bytes, MIN(input.size, layout->size));
        watcher_scan(watcher, page, 0);
        watcher_settle(watcher, page.time);
    }
    watcher_settle(watcher, UINT64_MAX);
    watcher_free(watcher);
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
