/* Text that programs write to the top-level trace_marker. */
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

static void mark(const char *text)
{
    kernel_append("trace_marker", text);
}

static void assert_markers(const Trace *trace, const char *expected)
{
    g_autoptr(GString) texts = g_string_new(NULL);

    FOR_EACH_EVENT (event, trace, "print")
        if (event->pid == getpid())
            g_string_append(texts, event_text(event, "buf"));
    ck_assert_str_eq(texts->str, expected);
}

START_TEST(every_mark_arrives)
{
    g_autofree char *count = g_strdup_printf("%" PRIu64, many_marks());
    g_autoptr(Trace) trace =
        RECORD("-e", "ftrace/print", "--", load_program(), "marks", count, (MARKER));

    assert_all_marks(trace, many_marks());
}

START_TEST(atrace_markers_stay_and_free_text_becomes_an_instant)
{
    mark("from before the session");
    g_autoptr(Run) run = START_RECORDING("-e", "ftrace/print");

    mark("B|7|work");
    mark("C|7|depth|3");
    mark("E|7");
    mark("free text");
    g_autoptr(Trace) trace = finish_recording(run);
    assert_markers(trace, "B|7|work\nC|7|depth|3\nE|7\nI|0|free text\n");
}

START_TEST(markers_are_left_out_unless_asked_for)
{
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    mark("unwanted");
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_markers(trace, "");
    assert_calls(trace, "1");
}

START_TEST(the_first_matching_print_rule_decides)
{
    g_autoptr(Run) run = START_RECORDING(
        "-c", config_file("", ONLY_MARKERS ", 'print_filter': {'rules': ["
                                           "{'prefix': 'noise: keep', 'allow': true},"
                                           "{'prefix': 'noise', 'allow': false},"
                                           "{'atrace_msg': {'type': 'C', 'prefix': 'tick'}}]}"));

    mark("noise: keep this");
    mark("noise: drop this");
    mark("C|7|ticks|1");
    mark("C|7|depth|2");
    g_autoptr(Trace) trace = finish_recording(run);
    assert_markers(trace, "I|0|noise: keep this\nC|7|depth|2\n");
}

START_TEST(writing_markers_never_fails_while_sessions_come_and_go)
{
    g_autoptr(Run) writer = run_start(
        &(struct run_setup){.program = "sh"},
        ARGUMENTS("-ec", ("while :; do echo busy >" MARKER "; : >writing; sleep 0.001; done")));

    run_wait_for_file(writer, "writing");
    for (int i = 0; i < 3; i++)
        trace_free(RECORD("-e", "ftrace/print", "-t", "20ms"));
    assert_status(run_stop(writer, SIGKILL), 128 + SIGKILL);
}

START_TEST(markers_on_other_cpus_succeed_and_are_left_out)
{
    g_autofree char *cpu = g_strdup_printf("%d", usable_cpu(0));
    g_autoptr(Run) run = START_RECORDING("-e", ("ftrace/print," CALL_EVENT), "-M", cpu);

    for (guint i = 0; i < 2; i++) {
        move_to_cpu(usable_cpu(i));
        mark(i ? "elsewhere" : "chosen");
        make_call((int)i);
    }
    g_autoptr(Trace) trace = finish_recording(run);
    assert_markers(trace, "I|0|chosen\n");
    assert_calls(trace, "0");
}

START_TEST(markers_succeed_while_the_sessions_buffer_is_full)
{
    g_autoptr(Run) run = START_RECORDING(
        "-c", config_file("", ONLY_MARKERS ", 'buffer_size_kb': 8, 'tracefs_options': "
                                           "[{'name': 'overwrite', 'state': 'STATE_DISABLED'}]"));

    pause_program(run);
    for (int i = 0; i < 2000; i++)
        mark("one of many");
    kill(run->pid, SIGCONT);
    assert_contains(run_stop(run, SIGINT)->err, "kernel buffer");
}

/* No stock kernel calls trace_printk, so this shows only that its buffer is the one being read. */
START_TEST(trace_printk_takes_the_top_level_and_doubles_no_marker)
{
    g_autoptr(Run) run = START_RECORDING("-v", "-e", ("ftrace/*," CALL_EVENT));

    mark("once");
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_contains(run->err, "in the top-level buffer");
    assert_markers(trace, "I|0|once\n");
    assert_calls(trace, "1");
}

void add_marker_tests(Suite *suite)
{
    if (!has_markers_or_skip("markers"))
        return;
    TCase *tests = add_live_case(suite, "markers");

    tcase_add_test(tests, every_mark_arrives);
    tcase_add_test(tests, atrace_markers_stay_and_free_text_becomes_an_instant);
    tcase_add_test(tests, markers_are_left_out_unless_asked_for);
    tcase_add_test(tests, the_first_matching_print_rule_decides);
    tcase_add_test(tests, markers_succeed_while_the_sessions_buffer_is_full);
    if (usable_cpu_count() > 1)
        tcase_add_test(tests, markers_on_other_cpus_succeed_and_are_left_out);
    if (kernel_has("options/copy_trace_marker"))
        tcase_add_test(tests, writing_markers_never_fails_while_sessions_come_and_go);
    else
        say_skipped("this kernel refuses markers while its top-level buffer is being set up");
    if (is_guest_or_skip("trace_printk"))
        tcase_add_test(tests, trace_printk_takes_the_top_level_and_doubles_no_marker);
}
