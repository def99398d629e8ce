/* --print-schema, judged by python3-jsonschema. */
#include "fast/commands/scripted_session.h"

#include "config/json_file.h"

#include <glob.h>

static void write_schema(void)
{
    install_plugin("scripted", "plugins/scripted.so");
    g_autoptr(Run) run = RUN_PROBESD("--plugin-dir", "plugins", "--print-schema");

    assert_status(run, 0);
    write_file("schema", run->out);
}

/* Debian's package is for its own interpreter, which need not be the first in PATH. */
static Run *judge(const char *pattern)
{
    g_autofree char *script = source_path("tests/fast/config/judge_schema.py");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    glob_t files;

    write_schema();
    ck_assert_int_eq(glob(pattern, GLOB_BRACE, NULL, &files), 0);
    g_strv_builder_add_many(builder, script, "schema", NULL);
    g_strv_builder_addv(builder, (const char **)files.gl_pathv);
    globfree(&files);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    Run *run = run_wait(
        run_start(&(struct run_setup){.program = "/usr/bin/python3"}, (const char *const *)words));
    assert_status(run, 0);
    return run;
}

START_TEST(the_copy_is_current)
{
    g_autofree char *path = source_path("schemas/session.schema.json");
    g_autofree char *copy = read_file(path);
    g_autoptr(Run) run = RUN_PROBESD("--print-schema");

    ck_assert_msg(strcmp(run->out, copy) == 0, "%s is out of date; run make update-schema", path);
}
END_TEST

START_TEST(presets_and_samples_are_valid)
{
    g_autofree char *pattern = source_path(
        "{schemas/presets/*.json,tests/fast/config/samples/*.json,docs/*.md,README.md}");
    g_autoptr(Run) run = judge(pattern);

    assert_lacks(run->out, "invalid");
    assert_contains(run->out, "valid stall.json");
    assert_contains(run->out, "valid configuration.md");
}
END_TEST

#define SOURCE(config) "{'data_sources': [{'config': {" config "}}]}"
#define FTRACE(options) SOURCE("'name': 'linux.ftrace', 'ftrace_config': {" options "}")

static const struct {
    bool is_valid;
    const char *text;
} sessions[] = {
    {true, "{'$schema': 'session.schema.json', 'durationMs': '500', 'fail_on_loss': 'true'}"},
    {true, "{'buffers': [{'sizeKb': 8, 'fillPolicy': 2}, {'size_kb': 8, 'fill_policy': '1'}]}"},
    {true, "{'lockdown_mode': 'LOCKDOWN_UNCHANGED', 'enable_extra_guardrails': false}"},
    {true, "{'dataSources': [{'config': {'name': 'linux.ftrace', "
           "'ftraceConfig': {'kprobeEvents': [{'probe': 'f', 'type': 'KPROBE_TYPE_BOTH'}]}}}]}"},
    {true, SOURCE("'name': 'test.scripted', 'finish_after_flushes': 1, 'flush': 'LATER'")},
    {false, SOURCE("'name': 'test.scripted', 'flush': 'NO_SUCH_WAY'")},
    {false, SOURCE("'name': 'test.scripted', 'ftrace_config': {}")},
    {false, SOURCE("'name': 'no.such_source'")},
    {false, SOURCE("")},
    {false, FTRACE("'ftrace_event': []")},
    {false, FTRACE("'ftraceEvents': [1]")},
    {false, FTRACE("'drain_buffer_percent': 101")},
    {false, FTRACE("'throttle_rss_stat': true")},
    {false, FTRACE("'event_filters': [{'event': 'e'}]")},
    {false, "{'duration_ms': 'soon'}"},
    {false, "{'durationMs': -1}"},
    {false, "{'fail_on_loss': 'yes'}"},
    {false, "{'buffers': [{}]}"},
    {false, "{'buffers': [{'size_kb': 8, 'fill_policy': 3}]}"},
    {false, "{'lockdown_mode': 'LOCKDOWN_SET'}"},
};

START_TEST(the_schema_and_probesd_agree)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sessions); i++) {
        g_autofree char *name = g_strdup_printf("%02zu.json", i);
        g_autofree char *text = g_strdelimit(g_strdup(sessions[i].text), "'", '"');

        write_file(name, text);
    }
    g_autoptr(Run) judged = judge("*.json");
    g_auto(GStrv) verdicts = g_strsplit(judged->out, "\n", -1);

    ck_assert_uint_eq(g_strv_length(verdicts), G_N_ELEMENTS(sessions) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(sessions); i++) {
        g_autofree char *name = g_strdup_printf("%02zu.json", i);
        g_autoptr(Run) run = RUN_PROBESD("--plugin-dir", "plugins", "--preset", "sched", "-c", name,
                                         "--print-config");

        ck_assert_msg(g_str_has_prefix(verdicts[i], "valid") == sessions[i].is_valid, "%s: %s",
                      sessions[i].text, verdicts[i]);
        assert_status(run, sessions[i].is_valid ? 0 : 2);
    }
}
END_TEST

START_TEST(keys_have_descriptions_and_defaults)
{
    g_autoptr(Run) run = RUN_PROBESD("--print-schema");
    g_autoptr(json_t) schema = json_loads(run->out, 0, NULL);
    const char *description = "";
    int fallback = 0;

    ck_assert_int_eq(json_unpack(schema, "{s{s{sssi}}}", "properties", "flush_timeout_ms",
                                 "description", &description, "default", &fallback),
                     0);
    assert_contains(description, "flush");
    ck_assert_int_eq(fallback, 5000);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "schema");

    tcase_add_test(tests, the_copy_is_current);
    tcase_add_test(tests, presets_and_samples_are_valid);
    tcase_add_test(tests, the_schema_and_probesd_agree);
    tcase_add_test(tests, keys_have_descriptions_and_defaults);
}
