/* One session in the forms that people save and type, and Perfetto's keys, through the commands. */
#include "support/fake_snapshot.h"

#include <signal.h>

static char *read_sample(const char *name)
{
    g_autofree char *relative = g_strconcat("tests/fast/config/samples/", name, NULL);
    g_autofree char *path = source_path(relative);

    return read_file(path);
}

static Run *print_config_of(const char *text)
{
    return run_wait(
        run_start(&(struct run_setup){.input = text}, ARGUMENTS("-c", "-", "--print-config")));
}

static void assert_is_the_sample(const Run *run)
{
    g_autofree char *json = read_sample("session.json");
    g_autoptr(Run) clean = print_config_of(json);

    assert_status(run, 0);
    assert_contains(clean->out, "sched/sched_waking");
    ck_assert_str_eq(run->out, clean->out);
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *changed = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);

    ck_assert_msg(strcmp(changed, text) != 0, "%s changes nothing", pattern);
    return changed;
}

/* A regular expression and its replacement, for both samples. */
static const char *const habits[][2] = {
    {"^", "\xef\xbb\xbf"},
    {"\n", "\r\n"},
    {"\n", "\r"},
    {"\n", " \t\n\n"},
    {"\n$", ""},
    {"  ", "\t"},
    {"([a-z])_([a-z])(?=\\w*\"? ?[:{])", "\\1\\u\\2"},
    {": ([0-9.]+|false)", ": \"\\1\""},
    {"\"?DISCARD\"?", "2"},
    {"DISCARD|MEMINFO_CACHED", "\\L\\0\\E"},
    {"\"?DISCARD\"?", "\" DISCARD \""},
    {"2500", "2.5e3"},
    {"\xc3\xa9", "\\\\u00e9"},
};

START_TEST(stacks_and_spans_are_the_same_in_both_forms)
{
    g_autofree char *json = read_sample("stacks-and-spans.json");
    g_autofree char *text = read_sample("stacks-and-spans.pbtxt");
    g_autofree char *padded = replace(text, ": ([0-9]+|true)", ": \" \\1 \"");
    g_autoptr(Run) from_json = print_config_of(json);
    g_autoptr(Run) from_text = print_config_of(text);
    g_autoptr(Run) from_padded = print_config_of(padded);

    assert_contains(from_json->out, "\"frequency\": 1000");
    ck_assert_str_eq(from_text->out, from_json->out);
    ck_assert_str_eq(from_padded->out, from_json->out);
}
END_TEST

START_TEST(a_habit_changes_nothing)
{
    for (const char *const *name = ARGUMENTS("session.json", "session.pbtxt"); *name; name++) {
        g_autofree char *sample = read_sample(*name);
        g_autofree char *variant = replace(sample, habits[_i][0], habits[_i][1]);

        write_file("any name", variant);
        g_autoptr(Run) run = RUN_PROBESD("-c", "any name", "--txt", "--print-config");
        assert_is_the_sample(run);
    }
}
END_TEST

START_TEST(a_schema_key_changes_nothing)
{
    g_autofree char *sample = read_sample("session.json");
    g_autofree char *variant = replace(sample, "^{", "{\"$schema\": \"session.schema.json\",");
    g_autoptr(Run) run = print_config_of(variant);

    assert_is_the_sample(run);
}
END_TEST

static const char *const wide_encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"};

START_TEST(a_wide_encoding_is_named)
{
    g_autofree char *sample = read_sample("session.pbtxt");
    gsize size;
    g_autofree char *wide = g_convert(sample, -1, wide_encodings[_i], "UTF-8", NULL, &size, NULL);

    write_bytes("wide.cfg", wide, size);
    g_autoptr(Run) run = RUN_PROBESD("-c", "wide.cfg", "--print-config");
    assert_status(run, 2);
    assert_contains(run->err, "wide.cfg:1:1: this is UTF-16 or binary; save it as UTF-8");
}
END_TEST

/* A sample, a change to it, and the message. */
static const char *const mistakes[][4] = {
    {"session.pbtxt", "atrace_categories", "atrace_category",
     "input:19:7: data_sources[0].config.ftrace_config: unknown key \"atrace_category\"; did"},
    {"session.json", "atrace_categories", "atrace_category",
     "input:11:11: data_sources[0].config.ftrace_config: unknown key"},
    {"session.pbtxt", "size_kb: 512", "size_kb: 512K",
     "input:10:3: buffers[1].size_kb: expected a whole number, not \"512K\""},
    {"session.pbtxt", "ftrace_config {", "ftrace_events: 'a' \\0",
     "data_sources[0].config: unknown key \"ftrace_events\"; does it belong inside "
     "\"ftrace_config\"?"},
    {"session.pbtxt", "^#", "data_sources { name: 'linux.ftrace' } #",
     "input:1:16: data_sources[0]: unknown key \"name\"; does it belong inside \"config\"?"},
    {"session.pbtxt", "ftrace_config {", "legacy_config: '{}' \\0",
     "config.legacy_config: not supported: write its keys beside \"name\""},
    {"session.pbtxt", "MEMINFO_CACHED", "MEMINFO_CASHED",
     "input:31:7: data_sources[1].config.sys_stats_config.meminfo_counters[1]: unknown value"},
    {"session.pbtxt", "linux.sys_stats", "track_event",
     "input:26:5: data_sources[1].config.name: probesd cannot record \"track_event\""},
    {"session.pbtxt", "trigger_config", "duration_ms: 1 trigger_config",
     "input:36:1: duration_ms[1]: this key takes one value only"},
    {"session.pbtxt", "^#", "trace_filter { bytecode: '\\\\000\\\\377' } #",
     "input:1:1: trace_filter: not supported"},
    {"session.pbtxt", "late", "\\\\377",
     "input:38:14: trigger_config.triggers[0].name: expected a"},
};

START_TEST(a_mistake_gets_its_line_and_column)
{
    g_autofree char *sample = read_sample(mistakes[_i][0]);
    g_autofree char *wrong = replace(sample, mistakes[_i][1], mistakes[_i][2]);
    g_autoptr(Run) run = print_config_of(wrong);

    assert_status(run, 2);
    assert_contains(run->err, mistakes[_i][3]);
}
END_TEST

static Run *print_remotely(const char *text)
{
    g_autofree char *probesctl = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesctl", NULL);

    return run_wait(
        run_start(&(struct run_setup){.program = probesctl, .input = text},
                  ARGUMENTS("--socket", "control.sock", "record", "-c", "-", "--print-config")));
}

START_TEST(probesctl_takes_the_text_form)
{
    g_autoptr(Run) daemon = START_PROBESD("--listen", "control.sock");
    g_autofree char *sample = read_sample("session.pbtxt");
    g_autofree char *wrong = replace(sample, mistakes[0][1], mistakes[0][2]);

    run_wait_for_message(daemon, "listening on");
    g_autoptr(Run) good = print_remotely(sample);
    g_autoptr(Run) bad = print_remotely(wrong);
    run_stop(daemon, SIGTERM);
    assert_is_the_sample(good);
    assert_status(bad, 2);
    assert_contains(bad->err, mistakes[0][3]);
}
END_TEST

START_TEST(the_manuals_text_form_is_valid)
{
    g_autofree char *path = source_path("docs/from-perfetto.md");
    g_autofree char *page = read_file(path);
    g_autofree char *block = replace(page, "(?s)^.*?```textproto\n(.*?)```.*", "\\1");
    g_autoptr(Run) run = print_config_of(block);

    assert_status(run, 0);
    assert_contains(run->out, "sched/sched_switch");
}
END_TEST

START_TEST(a_stop_trigger_can_stand_for_a_snapshot)
{
    g_autoptr(Run) run = print_config_of(
        "data_sources { config { name: 'linux.system_info' } } trigger_config { trigger_mode: "
        "STOP_TRACING use_clone_snapshot_if_available: true triggers { name: 'a' } }");

    assert_status(run, 2);
    assert_contains(run->err, "CLONE_SNAPSHOT needs buffers");
}
END_TEST

static const struct {
    const char *options;
    const char *events; /* that the trace then has; NULL if the session is refused */
    const char *message;
} selections[] = {
    {"ftrace_events: 'power/cpu_idle'", "cpu_idle", ""},
    {"ftrace_events: 'power:cpu_idle'", "cpu_idle", ""},
    {"ftrace_events: ' cpu_idle '", "cpu_idle", ""},
    {"ftrace_events: ['power/*', 'sched/sched_blocked_reason', 'binder/*', 'lowmemory_kill']",
     "cpu_idle homemade", "left out: sched/sched_blocked_reason, binder/*, lowmemory_kill\n"},
    {"ftrace_events: ['power/*', 'binder/*'] require_events: true", NULL, "no event \"binder/*\""},
    {"ftrace_events: 'memory_bus/*' atrace_categories: 'idle'", "cpu_idle", "left out: memory_bus"},
    {"ftrace_events: 'sched/sched_blocked_reason'", NULL,
     "no event \"sched/sched_blocked_reason\""},
    {"ftrace_events: ['power/*', 'power/cpu_idel']", NULL, "did you mean \"power/cpu_idle\"?"},
    {"ftrace_events: 'power/*' disable_generic_events: true", "cpu_idle", ""},
    {"ftrace_events: 'homemade' disable_generic_events: true", NULL, "leaves none of the events"},
    {"disable_generic_events: true", NULL, "needs events to choose among"},
    {"ftrace_events: 'cpu_idle' atrace_apps: 'server'", "cpu_idle print", ""},
};

START_TEST(events_are_chosen_as_perfettos_configurations_expect)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autofree char *text =
        g_strdup_printf("data_sources { config { name: 'linux.ftrace' ftrace_config { %s } } }",
                        selections[_i].options);
    g_autoptr(GString) names = g_string_new(NULL);

    fake_record(snapshot, "power/cpu_idle",
                FIELDS(UNSIGNED("u32 state", 4, 1), UNSIGNED("u32 cpu_id", 4, 0)));
    fake_record(snapshot, "power/homemade", FIELDS(UNSIGNED("u32 number", 4, 1)));
    fake_marker(snapshot, "hello");
    fake_snapshot_save(snapshot);
    write_file("session.cfg", text);
    g_autoptr(Run) run = RUN_PROBESD("-c", "session.cfg", "--replay", SNAPSHOT, "-o", REPLAYED);
    assert_status(run, selections[_i].events ? 0 : 2);
    assert_contains(run->err, selections[_i].message);
    if (!selections[_i].events)
        return;
    g_autoptr(Trace) trace = trace_load(REPLAYED);
    for (const char *const *name = ARGUMENTS("cpu_idle", "homemade", "print"); *name; name++)
        if (trace_count(trace, *name))
            g_string_append_printf(names, "%s ", *name);
    ck_assert_str_eq(g_strchomp(names->str), selections[_i].events);
    ck_assert(*selections[_i].message || !*run->err);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "forms");

    ADD_TABLE_TEST(tests, a_habit_changes_nothing, habits);
    tcase_add_test(tests, stacks_and_spans_are_the_same_in_both_forms);
    tcase_add_test(tests, a_schema_key_changes_nothing);
    ADD_TABLE_TEST(tests, a_wide_encoding_is_named, wide_encodings);
    ADD_TABLE_TEST(tests, a_mistake_gets_its_line_and_column, mistakes);
    tcase_add_test(tests, probesctl_takes_the_text_form);
    tcase_add_test(tests, the_manuals_text_form_is_valid);
    tcase_add_test(tests, a_stop_trigger_can_stand_for_a_snapshot);
    ADD_TABLE_TEST(tests, events_are_chosen_as_perfettos_configurations_expect, selections);
}
