/* Flags and configurations, good and bad. */
#include "scripted_session.h"

#include "config/json_file.h"

#include <unistd.h>

static void assert_one_message(const Run *run, int status, const char *part)
{
    assert_status(run, status);
    assert_contains(run->err, part);
    ck_assert(g_str_has_prefix(run->err, "probesd: "));
    ck_assert_str_eq(strchr(run->err, '\n'), "\n");
    ck_assert_str_eq(run->out, "");
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
}

static const char *const bad_flags[][3] = {
    {"--dry-rnu", NULL, "did you mean"},
    {"-t", NULL, "-t needs a value"},
    {"-t", "soon", "\"soon\" is not a length of time"},
    {"-t", "9999d", "outside the range"},
    {"-b", "big", "\"big\" is not a size"},
    {"-o", "", "-o needs a file name"},
    {"-e", "\xff", "not UTF-8"},
    {"-f", "pid == 1", "goes after the -e"},
    {"-c", "missing.json", "cannot read missing.json: No such file"},
    {"-c", ".", "Is a directory"},
    {"-c", "/dev/zero", "over the 4 MiB limit"},
    {"--preset", "shed", "there is no preset \"shed\""},
    {"--plugin-dir", "missing", "cannot read the plugin directory missing"},
    {"--list-plugins", "--version", "do not go together"},
    {"sleep", "1", "put -- before a command"},
};

/* A dry run, so that a flag that is wrongly accepted records nothing. */
START_TEST(a_bad_flag_gets_one_message)
{
    g_autoptr(Run) run = RUN_PROBESD("--dry-run", "-o", OUTPUT, bad_flags[_i][0], bad_flags[_i][1]);

    assert_one_message(run, 2, bad_flags[_i][2]);
}
END_TEST

#define SOURCES(sources) "{'data_sources': [" sources "]}"

static const char *const bad_configurations[][2] = {
    {"", "session.json:1:1: the configuration is empty"},
    {"{\n'duration_ms': 1,\n}", "remove the trailing comma"},
    {"{\n// why\n}", "session.json:2:1: not valid JSON"},
    {"{# why\n}", "JSON has no comments"},
    {"{\xe2\x80\x9c"
     "a\xe2\x80\x9d: 1}",
     "straight double quotes"},
    {"duration_ms: 1000", "nothing to record"},
    {"{'duration_ms': 1, 'duration_ms': 2}", "duplicate"},
    {"[]", "expected an object"},
    {"{}", "nothing to record"},
    {"{'duraton_ms': 1}", "unknown key \"duraton_ms\"; did you mean \"duration_ms\"?"},
    {"{'duration_ms': -1}", "duration_ms: -1 is outside the range"},
    {"{'enable_extra_guardrails': true}", "enable_extra_guardrails: not supported"},
    {SOURCES("{}"), "data_sources[0]: \"config\" is missing"},
    {SOURCES("{'config': {}}"), "\"name\" must be the name of a data source"},
    {SOURCES("{'config': {'name': 'ftrace'}}"), "did you mean \"linux.ftrace\"?"},
    {SOURCES("{'config': {'name': 'example.absent'}}"), "\"example.absent\"; see --list-plugins"},
    {SOURCES(SCRIPTED(", 'flush': 'LATTER'")), "config.flush: unknown value \"LATTER\""},
    {SOURCES("{'config': {'name': 'linux.ftrace', 'ftrace_config': {'ftrace_event': []}}}"),
     "ftrace_config: unknown key \"ftrace_event\"; did you mean \"ftrace_events\"?"},
};

START_TEST(a_bad_configuration_gets_one_message)
{
    g_autofree char *text = g_strdelimit(g_strdup(bad_configurations[_i][0]), "'", '"');

    install_plugin("scripted", "plugins/scripted.so");
    write_file("session.json", text);
    g_autoptr(Run) run = RUN_PROBESD(SESSION_FLAGS, "-o", OUTPUT);
    assert_one_message(run, 2, bad_configurations[_i][1]);
}
END_TEST

START_TEST(utf_16_is_named)
{
    write_bytes("session.json", "\xff\xfe{\0}\0", 6);
    g_autoptr(Run) run = RUN_PROBESD("-c", "session.json", "-o", OUTPUT);

    assert_one_message(run, 2, "save it as UTF-8");
}
END_TEST

START_TEST(a_configuration_from_another_platform_works)
{
    const struct run_setup setup = {
        .input = "\xef\xbb\xbf{\r\n\"flushPeriodMs\": \"1\",\r\n\"outputPath\": \"" OUTPUT "\",\r\n"
                 "\"dataSources\": [{\"config\": {\"name\": \"test.scripted\",\r\n"
                 "\"finishAfterFlushes\": \"1\", \"flush\": 2}}]}\r\n"};

    install_plugin("scripted", "plugins/scripted.so");
    g_autoptr(Run) run =
        run_wait(run_start(&setup, ARGUMENTS("--plugin-dir", "plugins", "-c", "-")));
    assert_status(run, 0);
    assert_steps(OUTPUT, "steps", "start flush stop");
}
END_TEST

static bool lists(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_strcmp0(json_string_value(json_array_get(list, i)), text) == 0)
            return true;
    return false;
}

static const json_t *ftrace_option(const json_t *session, const char *name)
{
    const json_t *sources = json_object_get(session, "data_sources");

    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *config = json_object_get(json_array_get(sources, i), "config");

        if (json_object_get(config, "ftrace_config"))
            return json_object_get(json_object_get(config, "ftrace_config"), name);
    }
    return NULL;
}

START_TEST(flags_stand_for_json_that_reads_back_the_same)
{
    g_autoptr(Run) run = RUN_PROBESD("-e", "irq/*,timer/hrtimer_start", "-t", "1.5s", "-b", "2M",
                                     "-o", OUTPUT, "--fail-on-loss", "--print-config");
    g_autoptr(json_t) session = json_loads(run->out, 0, NULL);

    assert_status(run, 0);
    ck_assert_int_eq(json_integer_value(json_object_get(session, "duration_ms")), 1500);
    ck_assert(json_is_true(json_object_get(session, "fail_on_loss")));
    ck_assert_int_eq(json_integer_value(ftrace_option(session, "buffer_size_kb")), 2048);
    ck_assert_uint_eq(json_array_size(ftrace_option(session, "ftrace_events")), 2);
    ck_assert(lists(ftrace_option(session, "ftrace_events"), "irq/*"));
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
    g_autoptr(Run) again = run_wait(
        run_start(&(struct run_setup){.input = run->out}, ARGUMENTS("-c", "-", "--print-config")));
    ck_assert_str_eq(again->out, run->out);
}
END_TEST

START_TEST(the_default_is_the_sched_preset)
{
    g_autoptr(Run) bare = RUN_PROBESD("--print-config");
    g_autoptr(Run) preset = RUN_PROBESD("--preset", "sched", "--print-config");

    assert_status(bare, 0);
    assert_contains(bare->out, "sched_switch");
    ck_assert_str_eq(bare->out, preset->out);
}
END_TEST

START_TEST(a_flag_overrides_the_file)
{
    write_session("'duration_ms': 7, 'flush_period_ms': 9,", SCRIPTED(""));
    g_autoptr(Run) run = RUN_PROBESD("-t", "2s", SESSION_FLAGS, "--print-config");
    g_autoptr(json_t) session = json_loads(run->out, 0, NULL);

    ck_assert_int_eq(json_integer_value(json_object_get(session, "duration_ms")), 2000);
    ck_assert_int_eq(json_integer_value(json_object_get(session, "flush_period_ms")), 9);
}
END_TEST

START_TEST(a_dry_run_checks_and_does_nothing)
{
    write_session("", SCRIPTED(", 'fail_in': 'setup'"));
    g_autoptr(Run) good =
        RUN_PROBESD(SESSION_FLAGS, "--dry-run", "-o", OUTPUT, "--", "touch", "ran");
    write_session("", SCRIPTED(", 'fail_in': 'check'"));
    g_autoptr(Run) bad = RUN_PROBESD(SESSION_FLAGS, "--dry-run", "-o", OUTPUT);

    assert_status(good, 0);
    assert_contains(good->err, "would write " OUTPUT);
    assert_status(bad, 1);
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
    ck_assert_int_ne(access("ran", F_OK), 0);
}
END_TEST

START_TEST(help_and_version_go_to_standard_output)
{
    g_autoptr(Run) help = RUN_PROBESD("--help");
    g_autoptr(Run) version = RUN_PROBESD("--version");

    assert_status(help, 0);
    assert_contains(help->out, "--preset");
    assert_status(version, 0);
    ck_assert_str_eq(version->out, PACKAGE_STRING "\n");
}
END_TEST

static guint count_lines_that_fit(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++)
        ck_assert_msg(strlen(*line) < 80, "too wide: %s", *line);
    return g_strv_length(lines);
}

START_TEST(help_fits_a_screen_and_points_to_the_rest)
{
    g_autoptr(Run) common = RUN_PROBESD("--help");
    g_autoptr(Run) all = RUN_PROBESD("--help-all");

    ck_assert_uint_le(count_lines_that_fit(common->out), 24);
    assert_contains(common->out, "--help-all");
    assert_status(all, 0);
    ck_assert_uint_gt(count_lines_that_fit(all->out), 24);
    assert_contains(all->out, "--fail-on-loss");
    assert_contains(all->out, "--graph-depth");
    assert_contains(all->out, "--check-plugin");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "usage");

    ADD_TABLE_TEST(tests, a_bad_flag_gets_one_message, bad_flags);
    ADD_TABLE_TEST(tests, a_bad_configuration_gets_one_message, bad_configurations);
    tcase_add_test(tests, utf_16_is_named);
    tcase_add_test(tests, a_configuration_from_another_platform_works);
    tcase_add_test(tests, flags_stand_for_json_that_reads_back_the_same);
    tcase_add_test(tests, the_default_is_the_sched_preset);
    tcase_add_test(tests, a_flag_overrides_the_file);
    tcase_add_test(tests, a_dry_run_checks_and_does_nothing);
    tcase_add_test(tests, help_and_version_go_to_standard_output);
    tcase_add_test(tests, help_fits_a_screen_and_points_to_the_rest);
}
