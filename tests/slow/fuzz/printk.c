/* printk_formats, and the rendering of each of its strings. The input is a byte that chooses the
 * size of a long, and two parts: the file, and the packed arguments. */
#include "encode/printk.h"

#include "slow/fuzz/decoding.h"

static struct table *tables[2];

static void prepare(void)
{
    tables[0] = fuzz_table_new(8, 0);
    tables[1] = fuzz_table_new(4, 0);
}

static void run(struct input input)
{
    struct table *table = tables[input_take_byte(&input) % G_N_ELEMENTS(tables)];
    g_autofree char *file = input_take_text(&input);
    g_autofree uint8_t *arguments = copy_with_slack(input);
    GHashTableIter strings;

    g_hash_table_remove_all(table->addresses.strings);
    addresses_add_strings(&table->addresses, file);
    g_hash_table_iter_init(&strings, table->addresses.strings);
    for (void *format; g_hash_table_iter_next(&strings, NULL, &format);) {
        g_autoptr(GString) text = g_string_new(NULL);

        render_printk(text, table, format, (struct byte_range){arguments, input.size});
        /* What comes before the first conversion is copied, but for an address. */
        g_assert_true(strncmp(text->str, format, strcspn(format, "%fF")) == 0);
    }
}

const struct fuzz_target printk_target = {"printk", prepare, run};
