/* Other tracers, and text that would reach them through a control file. */
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <signal.h>
#include <sys/prctl.h>

#define FOREIGN_PROBE "foreign/open"

static void assert_text_has_calls(const char *path, uint64_t count)
{
    g_autofree char *text = kernel_read(path);

    ck_assert_uint_eq(sum_matches(text, "sys_fchdir\\(fd: (?:0x)?f424(1)\\)"), count);
}

START_TEST(two_programs_and_a_foreign_instance_all_get_everything)
{
    foreign_instance_create();
    kernel_write(FOREIGN "/events/" CALL_EVENT "/enable", "1");
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) other = START_PROBESD("-o", "other", "-e", CALL_EVENT);
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    run_wait_for_file(other, "other");
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    make_call(1);
    assert_status(run_stop(other, SIGINT), 0);
    g_autoptr(Trace) other_trace = trace_load("other");
    assert_calls(trace, "1");
    assert_calls(other_trace, "1 1");
    assert_text_has_calls(FOREIGN "/trace", 2);
    assert_tracefs_is(before);
    foreign_instance_remove();
}

static void begin_top_level_user(void)
{
    kernel_write("trace", "");
    kernel_append("kprobe_events", "p:" FOREIGN_PROBE " vfs_rmdir\n");
    kernel_write("set_event", "syscalls:sys_enter_fchdir foreign:open\n");
    /* New instances copy these. */
    kernel_write("options/stacktrace", "1");
    kernel_write("options/overwrite", "0");
}

static void end_top_level_user(void)
{
    kernel_write("options/overwrite", "1");
    kernel_write("options/stacktrace", "0");
    kernel_write("set_event", "");
    kernel_append("kprobe_events", "-:" FOREIGN_PROBE "\n");
}

START_TEST(a_top_level_user_and_their_probe_are_untouched)
{
    begin_top_level_user();
    foreign_instance_create();
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) other = START_PROBESD("-o", "other", "-e", CALL_EVENT);
    g_autoptr(Run) run =
        START_RECORDING("-e", (CALL_EVENT "," FOREIGN_PROBE), "-k", "vfs_rmdir", "-T");

    run_wait_for_file(other, "other");
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_status(run_stop(other, SIGINT), 0);
    g_autoptr(Trace) other_trace = trace_load("other");
    assert_calls(other_trace, "1");
    g_autoptr(Run) reset = RUN_PROBESD("--reset");
    assert_calls(trace, "1");
    ck_assert_uint_eq(trace_count(trace, "kernel_stack"), 0);
    ck_assert_str_eq(reset->out, "");
    assert_text_has_calls("trace", 1);
    assert_tracefs_is(before);
    foreign_instance_remove();
    end_top_level_user();
}

START_TEST(what_needs_the_top_level_gives_way_to_its_user)
{
    begin_top_level_user();
    make_call(1);
    assert_refused(1, "somebody is using it", "-g", "vfs_mkdir");
    assert_refused(1, "somebody is using it", "-e", "ftrace/bprint");
    kernel_write("tracing_on", "0");
    kernel_write("set_event", "");
    assert_refused(1, "stopped trace", "-g", "vfs_mkdir");
    assert_text_has_calls("trace", 1);
    kernel_write("tracing_on", "1");
    end_top_level_user();
}

START_TEST(an_idle_top_level_is_put_back_with_its_odd_settings)
{
    g_autofree char *clocks = kernel_read("trace_clock");
    const char *const settings[][3] = {
        {"set_ftrace_filter", "vfs_read vfs_write\n", ""},
        {"set_ftrace_notrace", "vfs_mkdir\n", ""},
        {"set_ftrace_pid", "1\n", ""},
        {"set_graph_function", "vfs_read\n", ""},
        {"set_graph_notrace", "vfs_mkdir\n", ""},
        {"max_graph_depth", "7", "0"},
        {"tracing_thresh", "1000000", "0"},
        {"trace_clock", "counter", strstr(clocks, "[global]") ? "global" : "local"},
        {"options/markers", "0", "1"},
        {"tracing_on", "0", "1"},
    };
    g_autofree char *all_cpus = kernel_read("tracing_cpumask");

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        kernel_write(settings[i][0], settings[i][1]);
    kernel_write("tracing_cpumask", "4");
    kernel_write("trace", "");
    g_autofree char *before = tracefs_state();
    g_autoptr(Trace) trace = RECORD("-g", "vfs_mkdir", "-l", "vfs_mkdir", "-e", "ftrace/print",
                                    "--", "sh", "-c", ("mkdir new; echo made >" MARKER));

    assert_tracefs_is(before);
    kernel_write("tracing_cpumask", all_cpus);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        kernel_write(settings[i][0], settings[i][2]);
    ck_assert_uint_eq(trace_count(trace, "funcgraph_entry"), 1);
    ck_assert_uint_eq(trace_count(trace, "print"), 1);
}

struct command_text {
    const char *keys;
    const char *reason;
};

#define WITH_CALLS "'ftrace_events': ['" CALL_EVENT "'], "

static const struct command_text event_commands[] = {
    {"'ftrace_events': ['!sched/sched_switch']", "no event"},
    {"'ftrace_events': ['../../events/sched/sched_switch']", "no event"},
    {WITH_CALLS "'event_filters': [{'event': '" CALL_EVENT "', 'filter': ' 0 '}]", "a condition"},
    {WITH_CALLS "'event_filters': [{'event': '" CALL_EVENT "', 'filter': 'fd == 1\\ntraceoff'}],"
                "'stack_events': ['" CALL_EVENT "']",
     "refused"},
    {WITH_CALLS "'tracefs_options': [{'name': '../tracing_on', 'state': 'STATE_DISABLED'}]",
     "may hold only"},
    {WITH_CALLS "'instance_name': '..'", "no instance"},
    {WITH_CALLS "'tracing_cpumask': '1\\n2'", "hexadecimal"},
    {"'kprobe_events': [{'probe': 'vfs_read\\n-:" FOREIGN_PROBE "'}]", "may hold only"},
};

static const struct command_text function_commands[] = {
    {"'kprobe_events': [{'probe': 'vfs_read', 'arguments': '\\n-:" FOREIGN_PROBE "'}]",
     "may hold only"},
    {"'enable_function_graph': true, 'function_filters': ['vfs_read:traceoff']", "may hold only"},
    {"'enable_function_graph': true, 'function_filters': ['*:mod:x vfs_read:traceoff']",
     "may hold only"},
    {"'enable_function_graph': true, 'function_graph_roots': ['!vfs_read']", "may hold only"},
    {"'enable_function_graph': true, 'function_filters': ['7']", "not a function pattern"},
};

START_TEST(text_about_events_is_never_a_command)
{
    assert_refused(2, event_commands[_i].reason, "-c", config_file("", event_commands[_i].keys));
}

START_TEST(text_about_functions_is_never_a_command)
{
    assert_refused(2, function_commands[_i].reason, "-c",
                   config_file("", function_commands[_i].keys));
}

/* Somebody's triggers at the top level make it, and a private instance must still receive it. */
START_TEST(a_synthetic_event_is_recorded_with_its_fields)
{
    kernel_append("synthetic_events", "renamed u64 call; char fixed[16]; char dynamic[]");
    kernel_append("events/" CALL_EVENT "/trigger", "hist:keys=common_pid:number=fd");
    kernel_append("events/task/task_rename/trigger",
                  "hist:keys=common_pid:onmatch(syscalls.sys_enter_fchdir).trace(renamed,$number,"
                  "newcomm,oldcomm)");
    prctl(PR_SET_NAME, "before");
    g_autoptr(Run) run = START_RECORDING("-e", "synthetic/renamed");

    make_call(7);
    prctl(PR_SET_NAME, "after");
    g_autoptr(Trace) trace = finish_recording(run);
    kernel_write("events/task/task_rename/trigger", "");
    kernel_write("events/" CALL_EVENT "/trigger", "");
    kernel_append("synthetic_events", "!renamed");
    const struct trace_event *event = trace_nth(trace, "synthetic/renamed", 0);
    ck_assert_uint_eq(event_uint(event, "call"), FIRST_CALL + 7);
    ck_assert_str_eq(event_text(event, "fixed"), "after");
    ck_assert_str_eq(event_text(event, "dynamic"), "before");
}

void add_coexistence_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "coexistence");

    tcase_add_test(tests, two_programs_and_a_foreign_instance_all_get_everything);
    ADD_TABLE_TEST(tests, text_about_events_is_never_a_command, event_commands);
    if (!is_guest_or_skip("users of the top level"))
        return;
    ADD_TABLE_TEST(tests, text_about_functions_is_never_a_command, function_commands);
    tcase_add_test(tests, a_top_level_user_and_their_probe_are_untouched);
    tcase_add_test(tests, what_needs_the_top_level_gives_way_to_its_user);
    tcase_add_test(tests, an_idle_top_level_is_put_back_with_its_odd_settings);
    if (kernel_has("synthetic_events"))
        tcase_add_test(tests, a_synthetic_event_is_recorded_with_its_fields);
    else
        say_skipped("this kernel has no synthetic events");
}
