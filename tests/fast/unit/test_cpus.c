#include "lib/cpus.h"
#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

static char *join(const GArray *cpus)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < cpus->len; i++)
        g_string_append_printf(text, i ? " %d" : "%d", g_array_index(cpus, int, i));
    return g_string_free(text, false);
}

static const struct {
    const char *list;
    const char *cpus;
    const char *mask;
} lists[] = {
    {"", "", "0"},
    {"0", "0", "1"},
    {"0-3,8\n", "0 1 2 3 8", "10f"},
    {"5, 4, 4-5", "4 5", "30"},
    {"31-32", "31 32", "1,80000000"},
    {"0,64", "0 64", "1,00000000,00000001"},
};

START_TEST(a_list_and_its_mask)
{
    g_autoptr(GArray) cpus = cpus_parse(lists[_i].list);

    ck_assert_ptr_nonnull(cpus);
    g_autofree char *text = join(cpus);
    g_autofree char *mask = cpus_to_mask(cpus);
    ck_assert_str_eq(text, lists[_i].cpus);
    ck_assert_str_eq(mask, lists[_i].mask);
}
END_TEST

static const char *const bad_lists[] = {"a", "-1", "1-", "3-1", "1,,2", "1-2-3", "8192", "0x1"};

START_TEST(a_bad_list_is_refused)
{
    ck_assert_ptr_null(cpus_parse(bad_lists[_i]));
}
END_TEST

START_TEST(there_is_no_limit_of_64)
{
    g_autoptr(GArray) cpus = cpus_parse("1-8191");

    ck_assert_uint_eq(cpus->len, MAX_CPUS - 1);
    ck_assert(cpus_contain(cpus, 511));
    ck_assert(cpus_contain(cpus, 8191));
    ck_assert(!cpus_contain(cpus, 0));
}
END_TEST

START_TEST(directories_are_found_in_the_order_of_their_numbers)
{
    const int directory = open(".", O_RDONLY | O_CLOEXEC);

    write_file("per_cpu/cpu10/stats", "");
    write_file("per_cpu/cpu4/stats", "");
    write_file("per_cpu/cpu300/stats", "");
    write_file("per_cpu/notes/stats", "");
    g_autoptr(GArray) cpus = cpus_with_buffers(directory);
    g_autofree char *text = join(cpus);
    close(directory);
    ck_assert_str_eq(text, "4 10 300");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "CPU lists");

    ADD_TABLE_TEST(tests, a_list_and_its_mask, lists);
    ADD_TABLE_TEST(tests, a_bad_list_is_refused, bad_lists);
    tcase_add_test(tests, there_is_no_limit_of_64);
    tcase_add_test(tests, directories_are_found_in_the_order_of_their_numbers);
}
