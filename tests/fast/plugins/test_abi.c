#include "fast/plugins/plugin_test.h"

static const char *const headers[] = {"elf_functions", "host",   "kernel_symbols", "metatrace",
                                      "options",       "plugin", "pointer_hash",   "stacks",
                                      "topics",        "tracks", "unwinder",       "writer"};

START_TEST(each_header_compiles_alone_as_strict_c11_and_as_cplusplus)
{
    g_autofree char *include = installed_path(INCLUDE_FROM_BINDIR);
    g_autofree char *text = g_strdup_printf("#include <probesd/%s.h>\n", headers[_i]);

    write_file("alone.c", text);
    g_autoptr(Run) c =
        RUN_PROGRAM("cc", "-std=c11", "-pedantic-errors", "-Wall", "-Wextra", "-Wconversion",
                    "-Werror", "-fsyntax-only", "-I", include, "alone.c");
    assert_status(c, 0);
    g_autoptr(Run) cplusplus =
        RUN_PROGRAM("c++", "-x", "c++", "-std=c++11", "-pedantic-errors", "-Wall", "-Wextra",
                    "-Werror", "-fsyntax-only", "-I", include, "alone.c");
    assert_status(cplusplus, 0);
}
END_TEST

START_TEST(no_member_has_moved)
{
    g_autofree char *include =
        _i ? installed_path(INCLUDE_FROM_BINDIR) : source_path("tests/abi/v1");
    g_autofree char *layout = source_path("tests/abi/layout.c");
    g_autoptr(Run) run = RUN_PROGRAM("cc", "-std=c11", "-fsyntax-only", "-I", include, layout);

    assert_status(run, 0);
}
END_TEST

START_TEST(a_plugin_built_from_the_frozen_headers_works)
{
    g_autofree char *frozen = source_path("tests/abi/v1");
    g_autofree char *source = source_path("plugins/examples/sleeper.c");

    build_plugin("sleeper", source, frozen);
    write_session("{'duration_ms': 20, 'data_sources': [{'config': {'name': 'example.sleeper'}}]}");
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) edges = trace_track(trace, "Sleeper");
    ck_assert_uint_ge(edges->len, 2);
}
END_TEST

/* The host must read nothing past the size that a descriptor gives, and skip what it does not know.
 */
static const char *const sizes[] = {"offsetof(struct probesd_plugin, flush)",
                                    "sizeof(struct probesd_plugin) + 64"};

START_TEST(an_older_or_newer_descriptor_works)
{
    g_autofree char *text = g_strdup_printf(
        "#define probesd_plugin_entry declared\n#include <probesd/plugin.h>\n#undef "
        "probesd_plugin_entry\n"
        "static int sample(struct probesd_source *s, void *state) { return probesd_emit_counter(s, "
        "\"one\", !state); }\n"
        "const struct { struct probesd_plugin known; char unknown[64]; } probesd_plugin_entry = {\n"
        "  {.size = %s, .abi_major = 1, .name = \"test.sized\", .sample = sample, .stop = (void "
        "*)%d}, \"rubbish\"};\n",
        sizes[_i], _i == 0);

    write_file("sized.c", text);
    build_plugin("sized", "sized.c", NULL);
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'test.sized'}}]}");
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) samples = trace_track(trace, "one");
    ck_assert_uint_ge(samples->len, 1);
}
END_TEST

void add_abi_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "abi");

    ADD_TABLE_TEST(tests, each_header_compiles_alone_as_strict_c11_and_as_cplusplus, headers);
    tcase_add_loop_test(tests, no_member_has_moved, 0, 2);
    tcase_add_test(tests, a_plugin_built_from_the_frozen_headers_works);
    ADD_TABLE_TEST(tests, an_older_or_newer_descriptor_works, sizes);
}
