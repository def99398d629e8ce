/* Recorded tables of the kernel's symbols. */
#include "fast/services/suite.h"
#include "services/kernel_symbols.h"

#include <errno.h>

enum {
    FUNCTION_COUNT = 5000
};

#define ADDRESS_OF(index) (UINT64_C(0xffffffff81000000) + 32 * (uint64_t)(index))

/* Of many lengths, so that a block ends at every place in a line. */
static char *name_of(unsigned index)
{
    return g_strdup_printf("f%0*u", (int)(index % 150), index);
}

/* In a third of the pairs the names differ, though not in length. */
static char *check_name_of(unsigned index)
{
    g_autofree char *name = name_of(index);

    return g_strconcat(index % 3 ? "__cfi_f" : "__cfi_g", name + 1, NULL);
}

static GString *make_table(const char *line_end)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < FUNCTION_COUNT; i++) {
        g_autofree char *check = check_name_of(i);
        g_autofree char *name = name_of(i);

        g_string_append_printf(text, "%s%" G_GINT64_MODIFIER "x t %s%s", i ? line_end : "",
                               ADDRESS_OF(i), check, line_end);
        g_string_append_printf(text, "%" G_GINT64_MODIFIER "x T %s", ADDRESS_OF(i) + 16, name);
    }
    return text;
}

/* Gives an error in place of the end, if the text ends with '!'. */
static ptrdiff_t read_text(void *data, char *bytes, size_t size)
{
    const char **text = data;

    errno = EIO;
    if (**text == '!')
        return -1;
    size = MIN(size, strcspn(*text, "!"));
    memcpy(bytes, *text, size);
    *text += size;
    return (ptrdiff_t)size;
}

static struct probesd_kernel_symbols *parse(const char *text, const char **reason)
{
    return kernel_symbol_service.parse(read_text, &text, reason);
}

static const char *name_at(struct probesd_kernel_symbols *symbols, uint64_t address)
{
    struct probesd_kernel_symbol symbol;

    return kernel_symbol_service.find(symbols, address, &symbol) ? symbol.name : "";
}

static const char *const line_ends[] = {"\n", "\r\n", "\t[module]\n"};

START_TEST(every_name_is_kept_whole)
{
    g_autoptr(GString) text = make_table(line_ends[_i]);
    const char *reason;
    struct probesd_kernel_symbols *symbols = parse(text->str, &reason);

    for (unsigned i = 0; i < FUNCTION_COUNT; i++) {
        g_autofree char *check = check_name_of(i);
        g_autofree char *name = name_of(i);

        ck_assert_str_eq(name_at(symbols, ADDRESS_OF(i) + 15), check);
        ck_assert_str_eq(name_at(symbols, ADDRESS_OF(i) + 16), name);
    }
    kernel_symbol_service.close(symbols);
}
END_TEST

static const char *const failures[][2] = {
    {"ffffffff81000000 T first\n!", "cannot be read"},
    {"0000000000000000 T a\n0000000000000000 t b\n", "shows no addresses"},
};

START_TEST(half_a_table_is_not_used)
{
    const char *reason;

    ck_assert_ptr_null(parse(failures[_i][0], &reason));
    assert_contains(reason, failures[_i][1]);
}
END_TEST

static const struct {
    uint32_t address;
    const char *name;
} lookups[] = {
    {0x80ffffff, ""}, {0x81000000, "first"}, {0x81001fff, "first"},
    {0x81002000, ""}, {0xc0001800, "mine"},  {0xc0002fff, "last"},
    {0xc0003000, ""}, {0xc0005010, "other"}, {0xc0008040, "bpf_prog_0_x"},
    {0xc0008100, ""},
};

START_TEST(code_that_the_table_lacks_takes_no_neighbours_name)
{
    const char *reason;
    struct probesd_kernel_symbols *symbols = parse("ffffffff81000000 T first\n"
                                                   "ffffffff81000000 T alias\n"
                                                   "ffffffff81002000 T _etext\n"
                                                   "ffffffffc0005000 t other\t[two]\n"
                                                   "ffffffffc0002100 t last\t[one]\n"
                                                   "ffffffffc0000000 t mine\t[one]\n"
                                                   "ffffffffc0008040 t bpf_prog_0_x\t[bpf]\n",
                                                   &reason);

    ck_assert_str_eq(name_at(symbols, UINT64_C(0xffffffff00000000) | lookups[_i].address),
                     lookups[_i].name);
    kernel_symbol_service.close(symbols);
}
END_TEST

START_TEST(a_return_address_belongs_to_the_call_before_it)
{
    const char *reason;
    struct probesd_kernel_symbols *symbols = parse("c1000000 T caller\nc1000010 T next\n", &reason);
    struct probesd_frame frames[3];

    kernel_symbol_service.get_frames(symbols, (uint64_t[]){0xc1000010, 0xc1000010, 0xd0000000}, 3,
                                     frames);
    ck_assert_str_eq(frames[0].function, "next");
    ck_assert_str_eq(frames[1].function, "caller");
    ck_assert(!frames[2].function && !frames[2].address && !frames[0].address);
    kernel_symbol_service.close(symbols);
}
END_TEST

void add_kernel_symbol_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "kernel symbols");

    ADD_TABLE_TEST(tests, every_name_is_kept_whole, line_ends);
    ADD_TABLE_TEST(tests, half_a_table_is_not_used, failures);
    ADD_TABLE_TEST(tests, code_that_the_table_lacks_takes_no_neighbours_name, lookups);
    tcase_add_test(tests, a_return_address_belongs_to_the_call_before_it);
}
