/* Tables of symbols that span many blocks. */
#include "formats/symbols.h"
#include "support/test.h"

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

static const char *const line_ends[] = {"\n", "\r\n", "\t[module]\n"};

START_TEST(every_name_is_kept_whole)
{
    g_autoptr(GString) text = make_table(line_ends[_i]);
    FILE *file = fmemopen(text->str, text->len, "r");
    struct symbols *symbols = symbols_read(file, NULL);

    fclose(file);
    ck_assert_uint_eq(symbols_count(symbols), 2 * (uint64_t)FUNCTION_COUNT);
    for (unsigned i = 0; i < FUNCTION_COUNT; i++) {
        g_autofree char *check = check_name_of(i);
        g_autofree char *name = name_of(i);

        ck_assert_str_eq(symbol_name(symbols, symbols_find(symbols, ADDRESS_OF(i) + 15)), check);
        ck_assert_str_eq(symbol_name(symbols, symbols_find(symbols, ADDRESS_OF(i) + 16)), name);
    }
    symbols_free(symbols);
}
END_TEST

static ssize_t read_one_line(void *has_read, char *bytes, size_t most)
{
    errno = EIO;
    if (*(bool *)has_read)
        return -1;
    *(bool *)has_read = true;
    return (ssize_t)g_strlcpy(bytes, "ffffffff81000000 T first\n", most);
}

START_TEST(half_a_table_is_not_used)
{
    bool has_read = false;
    FILE *file = fopencookie(&has_read, "r", (cookie_io_functions_t){.read = read_one_line});
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_null(symbols_read(file, &error));
    assert_contains(error->message, "cannot be read");
    fclose(file);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "symbols");

    ADD_TABLE_TEST(tests, every_name_is_kept_whole, line_ends);
    tcase_add_test(tests, half_a_table_is_not_used);
}
