/* kallsyms, and looking addresses up in it. The input is the file. */
#include "encode/render.h"
#include "slow/fuzz/target.h"

static void check_lookup(const struct addresses *addresses, uint64_t address)
{
    const struct symbols *symbols = addresses->symbols;
    const uint32_t id = symbols_find(symbols, address);
    g_autoptr(GString) text = g_string_new(NULL);

    render_address(text, addresses, MEANS_CODE_ADDRESS, address);
    if (!id)
        return;
    g_assert_true(g_str_has_prefix(text->str, symbol_name(symbols, id)));
    g_assert_cmpuint(symbol_address(symbols, id), <=, address);
    /* No symbol is nearer, and none before it has the same address. */
    for (uint32_t other = 1; other <= symbols_count(symbols); other++)
        g_assert_true(other < id ? symbol_address(symbols, other) < symbol_address(symbols, id)
                                 : symbol_address(symbols, other) == symbol_address(symbols, id) ||
                                       symbol_address(symbols, other) > address);
}

static void run(struct input input)
{
    FILE *file = fmemopen((void *)input.bytes, input.size, "r");
    struct symbols *symbols = symbols_read(file, NULL);
    struct addresses addresses = {0};

    fclose(file);
    if (!symbols)
        return;
    addresses_init(&addresses, input.size % 2 ? 4 : 8, false, NULL);
    memset(addresses.veil.key, 1, sizeof addresses.veil.key);
    addresses_set_symbols(&addresses, symbols);
    for (uint32_t id = 1; id <= symbols_count(symbols); id++) {
        g_assert_cmpuint(strlen(symbol_name(symbols, id)), <, LONGEST_SYMBOL);
        check_lookup(&addresses, symbol_address(symbols, id));
        check_lookup(&addresses, symbol_address(symbols, id) - 1);
    }
    addresses_clear(&addresses);
}

const struct fuzz_target kallsyms_target = {"kallsyms", NULL, run};
