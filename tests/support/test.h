/* What every test program includes. */
#ifndef PROBESD_TESTS_TEST_H
#define PROBESD_TESTS_TEST_H

#include "support/run.h"
#include "support/scratch.h"
#include "support/trace.h"

#include <check.h>

/* Each program defines this, for the shared main() to call. One that adds no test is skipped. */
void add_tests(Suite *suite);

/* Each test of the case runs in a process of its own, in an empty directory of its own. */
TCase *add_case(Suite *suite, const char *name);

/* Prints a line that starts with "SKIP:". */
void say_skipped(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Says that `what` is skipped, unless this is root. */
bool is_root_or_skip(const char *what);

#define ADD_TABLE_TEST(tests, test, table) \
    tcase_add_loop_test(tests, test, 0, (int)G_N_ELEMENTS(table))

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" is not in: %.1500s", part, text)
#define assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "\"%s\" is in: %.1500s", part, text)
#define assert_status(run, expected)                                                 \
    ck_assert_msg((run)->status == (expected), "status %d, not %d; stderr: %.1500s", \
                  (run)->status, expected, (run)->err)

#endif
