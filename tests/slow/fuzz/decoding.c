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

static ptrdiff_t read_stream(void *file, char *bytes, size_t size)
{
    return (ptrdiff_t)fread(bytes, 1, size, file);
}

static const struct addresses *fixtures_addresses(void)
{
    static struct addresses addresses;

    if (!addresses.symbols) {
        FILE *kallsyms = fopen("snapshot/kallsyms", "re");
        g_autofree char *strings = file_read(AT_FDCWD, "snapshot/printk_formats");
        const char *reason;

        g_assert_true(kallsyms && strings);
        addresses_init(&addresses, &fake_host_new(NULL)->source, 8, false);
        addresses_set_symbols(&addresses,
                              addresses.kallsyms->parse(read_stream, kallsyms, &reason));
        addresses_add_strings(&addresses, strings);
        fclose(kallsyms);
    }
    return &addresses;
}

void fuzz_table_free(struct table *table)
{
    table->addresses.symbols = NULL;
    translation_table_free(table);
}

struct table *fuzz_table_new(uint32_t long_size, uint8_t choices)
{
    struct table *table =
        translation_table_new(fixtures_addresses()->source, long_size, choices & WITH_RAW_POINTERS);

    addresses_set_symbols(&table->addresses, fixtures_addresses()->symbols);
    g_hash_table_unref(table->addresses.strings);
    table->addresses.strings = g_hash_table_ref(fixtures_addresses()->strings);
    table->uses_compact_sched = choices & WITH_COLUMNS;
    table->marker_rules = choices & WITH_MARKER_RULES ? marker_rules() : NULL;
    table->options.notes_threads = table->options.notes_inodes = table->notes_tasks =
        table->counts_unknown = true;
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

    g_assert_cmpuint(portable->spoilt_packets, ==, 0);
    check_readable(portable, portable->counted_events);
    if (best_instructions() != PORTABLE) {
        g_autoptr(FakeHost) best = encode(table, layout, pages, choices, best_instructions());

        g_assert_true(fake_hosts_agree(best, portable));
    }
}
