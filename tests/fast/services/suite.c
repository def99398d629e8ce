#include "fast/services/suite.h"

void shell(const char *format, ...)
{
    g_autofree char *programs = source_path("tests/fast/services/programs");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_setenv("PROGRAMS", programs, true);
    g_autoptr(Run) run = RUN_PROGRAM("sh", "-ec", command);
    assert_status(run, 0);
}

void add_tests(Suite *suite)
{
    add_kernel_symbol_tests(suite);
    add_track_tests(suite);
    add_unwinding_tests(suite);
    add_file_tests(suite);
}
