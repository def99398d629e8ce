#include "support/test.h"

#include <unistd.h>

enum {
    /* Only against hangs: a test may run emulated, under a sanitizer. */
    TIMEOUT_SECONDS = 180
};

TCase *add_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);

    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, scratch_enter, NULL);
    suite_add_tcase(suite, tests);
    return tests;
}

void say_skipped(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("SKIP: %s\n", reason);
    fflush(stdout);
}

bool is_root_or_skip(const char *what)
{
    if (geteuid() != 0)
        say_skipped("%s needs root", what);
    return geteuid() == 0;
}
