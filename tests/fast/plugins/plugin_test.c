#include "fast/plugins/plugin_test.h"

void write_session(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_file("session.json", g_strdelimit(text, "'", '"'));
}

Trace *record_session(void)
{
    g_autoptr(Run) run = RUN_PROBESD("--plugin-dir", ".", "-c", "session.json", "-o", OUTPUT);

    assert_status(run, 0);
    return trace_load(OUTPUT);
}

char *installed_path(const char *from_bindir)
{
    return g_canonicalize_filename(from_bindir, g_getenv("PROBESD_BINDIR"));
}

void build_plugin(const char *name, const char *source, const char *include)
{
    g_autofree char *installed = installed_path(INCLUDE_FROM_BINDIR);
    g_autofree char *output = g_strconcat(name, ".so", NULL);
    g_autoptr(Run) run =
        RUN_PROGRAM("cc", "-shared", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Werror", "-I",
                    include ? include : installed, "-o", output, source);

    assert_status(run, 0);
}

void add_tests(Suite *suite)
{
    add_kit_tests(suite);
    add_abi_tests(suite);
    add_delivery_tests(suite);
    add_process_stats_tests(suite);
    add_sys_stats_tests(suite);
    add_small_source_tests(suite);
    add_metatrace_tests(suite);
}
