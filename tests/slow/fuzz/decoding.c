#include "slow/fuzz/decoding.h"

#include "config/options.h"
#include "config/values.h"
#include "lib/files.h"

#include <fcntl.h>

#define MARKER_RULES                                                                              \
    "{\"ftrace_config\": {\"print_filter\": {\"rules\": [{\"prefix\": \"seq\", \"allow\": true}," \
    "{\"atrace_msg\": {\"type\": \"B\", \"prefix\": \"x\"}, \"allow\": false}]}}}"

static const struct probesd_value *marker_rules(void)
{
    static const struct probesd_value *options;

    if (!options) {
        g_autoptr(json_t) json = json_loads(MARKER_RULES, 0, NULL);

        options = values_new(json, ftrace_options);
    }
    return probesd_get(probesd_get(probesd_get(options, "ftrace_config"), "print_filter"), "rules");
}

static const struct addresses *fixtures_addresses(void)
{
    static struct addresses addresses;

    if (!addresses.symbols) {
        FILE *kallsyms = fopen("snapshot/kallsyms", "re");
        g_autofree char *strings = file_read(AT_FDCWD, "snapshot/printk_formats");

        g_assert_true(kallsyms && strings && addresses_init(&addresses, 8, false, NULL));
        addresses_set_symbols(&addresses, symbols_read(kallsyms, NULL));
        addresses_add_strings(&addresses, strings);
        fclose(kallsyms);
    }
    return &addresses;
}

void fuzz_table_free(struct table *table)
{
    table->addresses.symbols = NULL;
    table_free(table);
}

struct table *fuzz_table_new(uint32_t long_size, uint8_t choices)
{
    static const uint64_t key[] = {0x243f6a8885a308d3, 0x13198a2e03707345, 0xa4093822299f31d1};
    struct table *table = table_new(long_size, choices & WITH_RAW_POINTERS, NULL);

    memcpy(table->addresses.veil.key, key, sizeof key);
    addresses_set_symbols(&table->addresses, fixtures_addresses()->symbols);
    g_hash_table_unref(table->addresses.strings);
    table->addresses.strings = g_hash_table_ref(fixtures_addresses()->strings);
    table->uses_compact_sched = choices & WITH_COLUMNS;
    table->marker_rules = choices & WITH_MARKER_RULES ? marker_rules() : NULL;
    table->options.notes_threads = table->options.notes_inodes = table->counts_unknown = true;
    return table;
}

uint8_t *copy_with_slack(struct input input)
{
    return memcpy(g_malloc0(input.size + PAGE_SLACK), input.bytes, input.size);
}

static FakeHost *encode(const struct table *table, const struct page_layout *layout,
                        const GPtrArray *pages, uint8_t choices, enum instructions instructions)
{
    FakeHost *host = fake_host_new(NULL);
    const struct window window = {choices & WITH_WINDOW ? 1 << 30 : 0,
                                  choices & WITH_WINDOW ? UINT64_C(1) << 40 : UINT64_MAX};
    struct encoder *encoder = encoder_new(&(struct encoder_setup){
        .source = &host->source, .table = table, .window = &window, .instructions = instructions});

    host->refusal_period = choices & WITH_REFUSALS ? 3 : 0;
    for (guint i = 0; i < pages->len; i++) {
        struct input input;

        input.bytes = g_bytes_get_data(pages->pdata[i], &input.size);
        uint8_t *bytes = copy_with_slack(input);
        const struct page page = page_open(layout, bytes, MIN(input.size, layout->size));
        if (page.follows_loss)
            encoder_add_kernel_loss(encoder, page.time, page.lost_count, true);
        encoder_add_page(encoder, &page);
        g_free(bytes);
    }
    encoder_commit(encoder);
    encoder_free(encoder);
    return host;
}

void check_encoding(const struct table *table, const struct page_layout *layout,
                    const GPtrArray *pages, uint8_t choices)
{
    g_autoptr(FakeHost) portable = encode(table, layout, pages, choices, PORTABLE);
    /* A table with a probe has nothing else. One with arguments is a slice and an event. */
    const struct plan *last = table->plans[table->id_count - 1];
    const uint64_t events_per_record = last->form == FORM_SLICE && last->next ? 2 : 1;

    g_assert_cmpuint(portable->spoilt_packets, ==, 0);
    check_readable(portable, portable->counted_events * events_per_record);
    if (best_instructions() != PORTABLE) {
        g_autoptr(FakeHost) best = encode(table, layout, pages, choices, best_instructions());

        g_assert_true(fake_hosts_agree(best, portable));
    }
}
