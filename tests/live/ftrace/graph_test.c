/* function_graph, in a private instance or at the top level as the kernel allows.
 *
 * Every test has a filter: with all functions traced, an emulated timer interrupt can last until
 * the next, and the guest then does nothing else. */
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <unistd.h>

/* The calls of this process, as in "outer(inner())". */
static char *own_calls(const Trace *trace)
{
    GString *calls = g_string_new(NULL);

    FOR_EACH_EVENT (event, trace, NULL) {
        if (event->pid == getpid() && event_is(event, "funcgraph_entry"))
            g_string_append_printf(calls, "%s(", event_text(event, "func"));
        if (event->pid == getpid() && event_is(event, "funcgraph_exit"))
            g_string_append_c(calls, ')');
    }
    return g_string_free(calls, false);
}

static void make_two_directories(void)
{
    ck_assert_int_eq(g_mkdir_with_parents("one/two", 0700), 0);
}

START_TEST(filters_choose_functions)
{
    g_autoptr(Run) run = START_RECORDING("-l", "vfs_mkdir", "-l", "shmem_mkd*");

    make_two_directories();
    g_autoptr(Trace) trace = finish_recording(run);
    g_autofree char *calls = own_calls(trace);
    ck_assert_str_eq(calls, "vfs_mkdir(shmem_mkdir())vfs_mkdir(shmem_mkdir())");
}

static int64_t deepest_call(const Trace *trace)
{
    int64_t deepest = -1;

    FOR_EACH_EVENT (event, trace, "funcgraph_entry")
        deepest = MAX(deepest, event_int(event, "depth"));
    return deepest;
}

START_TEST(a_root_brings_all_that_it_calls)
{
    g_autoptr(Run) run = START_RECORDING("-g", "vfs_mkdir", "-l", "vfs_*,shmem_*,*inode*");

    make_two_directories();
    g_autoptr(Trace) trace = finish_recording(run);
    g_autofree char *calls = own_calls(trace);
    assert_contains(calls, "shmem_mkdir(");
    ck_assert_int_gt(deepest_call(trace), 2);
    FOR_EACH_EVENT (event, trace, "funcgraph_entry")
        if (event_int(event, "depth") == 0)
            ck_assert_str_eq(event_text(event, "func"), "vfs_mkdir");
}

START_TEST(the_depth_is_limited)
{
    g_autoptr(Run) run =
        START_RECORDING("-g", "vfs_mkdir", "-l", "vfs_*,shmem_*", "--graph-depth", "2");

    make_two_directories();
    g_autoptr(Trace) trace = finish_recording(run);
    g_autofree char *calls = own_calls(trace);
    assert_contains(calls, "vfs_mkdir(shmem_mkdir())");
    ck_assert_int_eq(deepest_call(trace), 1);
}

START_TEST(the_command_alone_is_traced)
{
    g_autoptr(Run) run =
        START_RECORDING("-l", "vfs_mkdir", "-F", "--", "sh", "-c",
                        "until [ -e one ]; do sleep 0.1; done; mkdir by-a-child; :");

    make_two_directories();
    g_autoptr(Trace) trace = finish_recording(run_wait(run));
    ck_assert_uint_eq(trace_count(trace, "funcgraph_entry"), 1);
    ck_assert_int_ne(trace_nth(trace, "funcgraph_entry", 0)->pid, getpid());
}

static const char *const placements[] = {"--function", "--graph-root"};

START_TEST(functions_events_and_markers_come_together_once)
{
    g_autoptr(Run) run = START_RECORDING(placements[_i], "vfs_mkdir", "-l", "vfs_mkdir", "-e",
                                         ("ftrace/print," CALL_EVENT));

    make_call(1);
    kernel_append("trace_marker", "once");
    make_two_directories();
    g_autoptr(Trace) trace = finish_recording(run);
    g_autofree char *calls = own_calls(trace);
    ck_assert_str_eq(calls, "vfs_mkdir()vfs_mkdir()");
    ck_assert_uint_eq(trace_count(trace, "print"), 1);
    assert_calls(trace, "1");
}

START_TEST(a_pattern_without_a_match_is_refused)
{
    assert_refused(2, "matches no function", "-l", "vfs_mkdir,no_such_function");
    assert_refused(2, "matches no function", "-g", "no_such_function");
}

/* A guest has the staged programs, their libraries and busybox, and nothing else. */
START_TEST(one_line_records_on_a_bare_system)
{
    ck_assert(!g_find_program_in_path("cc") && !kernel_has("/usr/include") &&
              !kernel_has("/lib/modules"));
    g_autoptr(Trace) trace = RECORD("-e", "sched/*_exec", "-l", "vfs_mkd*", "--", "mkdir", "new");

    ck_assert_str_eq(event_text(trace_nth(trace, "sched_process_exec", 0), "filename"),
                     "/bin/mkdir");
    ck_assert_str_eq(event_text(trace_nth(trace, "funcgraph_entry", 0), "func"), "vfs_mkdir");
}

START_TEST(a_threshold_left_at_the_top_level_hides_no_call)
{
    kernel_write("tracing_thresh", "10000000");
    g_autoptr(Trace) trace = RECORD("-l", "vfs_mkdir", "--", "mkdir", "new");

    kernel_write("tracing_thresh", "0");
    ck_assert_uint_eq(trace_count(trace, "funcgraph_entry"), 1);
}

START_TEST(function_tracing_that_is_switched_off_is_refused)
{
    kernel_write("/proc/sys/kernel/ftrace_enabled", "0");
    Run *run = RUN_PROBESD("-o", "refused", "-t", "1ms", "-l", "vfs_mkdir");

    kernel_write("/proc/sys/kernel/ftrace_enabled", "1");
    assert_refusal(run, 1, "kernel.ftrace_enabled=1");
}

void add_graph_tests(Suite *suite)
{
    if (!is_guest_or_skip("function_graph"))
        return;
    TCase *tests = add_live_case(suite, "graph");

    tcase_add_test(tests, one_line_records_on_a_bare_system);
    tcase_add_test(tests, filters_choose_functions);
    tcase_add_test(tests, a_root_brings_all_that_it_calls);
    tcase_add_test(tests, the_depth_is_limited);
    tcase_add_test(tests, the_command_alone_is_traced);
    ADD_TABLE_TEST(tests, functions_events_and_markers_come_together_once, placements);
    tcase_add_test(tests, a_threshold_left_at_the_top_level_hides_no_call);
    tcase_add_test(tests, function_tracing_that_is_switched_off_is_refused);
    tcase_add_test(tests, a_pattern_without_a_match_is_refused);
}
