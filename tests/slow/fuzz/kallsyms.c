/* kallsyms, and looking addresses up in it. The input is the file. */
#include "services/kallsyms.h"
#include "slow/fuzz/target.h"

static ptrdiff_t read_input(void *data, char *bytes, size_t size)
{
    struct input *input = data;

    size = MIN(size, input->size);
    memcpy(bytes, input->bytes, size);
    *input = (struct input){input->bytes + size, input->size - size};
    return (ptrdiff_t)size;
}

static void check_lookup(const struct kallsyms *table, uint64_t address)
{
    struct probesd_kernel_symbol symbol;
    struct probesd_kernel_symbol again;
    bool is_loadable;

    if (!kallsyms_find(table, address, &symbol, &is_loadable))
        return;
    g_assert_cmpuint(strlen(symbol.name), <, PROBESD_MAX_SYMBOL_SIZE);
    g_assert_cmpuint(symbol.id - 1, <, kallsyms_count(table));
    g_assert_cmpuint(symbol.address, <=, address);
    /* All that lies between its start and the address is the same function. */
    for (uint64_t step = 1; step <= 2; step++) {
        g_assert_true(kallsyms_find(table, address - (address - symbol.address) / step, &again,
                                    &is_loadable));
        g_assert_cmpuint(again.id, ==, symbol.id);
    }
}

static void run(struct input input)
{
    g_autofree char *text = g_strndup((const char *)input.bytes, input.size);
    struct kallsyms *table = kallsyms_read(read_input, &input, KALLSYMS_ALL, NULL);

    for (char *rest = text, *line; table && (line = strsep(&rest, "\n"));)
        for (uint64_t offset = 0; offset < 3; offset++)
            check_lookup(table, g_ascii_strtoull(line, NULL, 16) + offset - 1);
    kallsyms_unref(table);
}

const struct fuzz_target kallsyms_target = {"kallsyms", NULL, run};
