/* Recording in a buffer that is somebody else's, at their wish. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"
#include "tracefs/control_file.h"

#include <unistd.h>

#define CALL_SWITCH "events/" CALL_EVENT "/enable"

START_TEST(a_named_instance_is_used_and_put_back)
{
    const guint other_instances = count_own_instances();

    foreign_instance_create();
    kernel_write(FOREIGN "/tracing_on", "0");
    kernel_write(FOREIGN "/buffer_size_kb", "200");
    kernel_write(FOREIGN "/events/" CALL_EVENT "/filter", "fd == 5");
    kernel_write(FOREIGN "/events/sched/sched_process_fork/enable", "1");
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "-b", "2M", "-e", CALL_EVENT, "-f",
                                         "fd > 1000001", "-T");

    ck_assert_uint_eq(count_own_instances(), other_instances);
    make_call(1);
    make_call_in_child(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "2");
    ck_assert_uint_eq(trace_count(trace, "sched_process_fork"), 0);
    assert_tracefs_is(before);
    foreign_instance_remove();
}

START_TEST(the_owners_filters_stay_in_force)
{
    foreign_instance_create();
    kernel_write(FOREIGN "/events/" CALL_EVENT "/filter", "fd == 1000002");
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "-e", CALL_EVENT);

    make_call(1);
    make_call(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "2");
    assert_tracefs_is(before);
    foreign_instance_remove();
}

static const char *const owners_settings[][2] = {
    {"events/" CALL_EVENT "/trigger", "stacktrace:5 if fd == 31"},
    {"events/" CALL_EVENT "/trigger", "stacktrace"},
    {"events/" CALL_EVENT "/trigger", "traceon if fd == 31"},
    {"per_cpu/cpu0/buffer_size_kb", "64"},
    {"buffer_size_kb", "100"},
    {"tracing_cpumask", "1"},
    {"set_event_pid", "1 2"},
};

START_TEST(each_of_the_owners_settings_is_put_back_exactly)
{
    g_autofree char *path = g_build_filename(FOREIGN, owners_settings[_i][0], NULL);
    g_autofree char *cpu = g_strdup_printf("%d", usable_cpu(usable_cpu_count() - 1));
    g_autofree char *self = g_strdup_printf("%d", getpid());

    foreign_instance_create();
    kernel_append(path, owners_settings[_i][1]);
    g_autofree char *before = kernel_read(path);
    g_autoptr(Run) run =
        START_RECORDING("-B", FOREIGN_NAME, "-b", "1M", "-M", cpu, "-P", self, "-e", CALL_EVENT,
                        "-T", "-c", config_file("", "'sub_buffer_size_kb': 16"));

    move_to_cpu(usable_cpu(usable_cpu_count() - 1));
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    g_autofree char *after = kernel_read(path);
    assert_calls(trace, "1");
    ck_assert_str_eq(after, before);
    foreign_instance_remove();
}

static const char *const shown_values[][3] = {
    {"set_ftrace_filter", "vfs_read\nbm_init [binfmt_misc]\nvfs_write:traceoff:unlimited\n",
     "vfs_read bm_init:mod:binfmt_misc"},
    {"set_ftrace_filter", "#### all functions enabled ####\nvfs_write:stacktrace:count=2\n", ""},
    {"set_graph_function", "bm_init [binfmt_misc]\n", "bm_init"},
    {"set_ftrace_pid", "no pid\n", ""},
    {"events/a/b/filter", "x ==\n    ^\nparse_error: Missing value\n", "x =="},
    {"events/a/b/trigger", "# Available triggers:\n# traceon stacktrace\n", ""},
};

START_TEST(what_a_file_shows_is_turned_into_what_it_takes)
{
    g_autofree char *value = control_file_value(shown_values[_i][0], shown_values[_i][1]);

    ck_assert_str_eq(value, shown_values[_i][2]);
}

START_TEST(a_modules_function_filter_is_put_back)
{
    /* An earlier test may have left it loaded. */
    g_autoptr(Run) loading = RUN_PROGRAM("insmod", "/module.ko");

    kernel_write("set_ftrace_filter", "load_misc_binary:mod:binfmt_misc vfs_rmdir");
    g_autofree char *before = kernel_read("set_ftrace_filter");
    trace_free(RECORD("-g", "vfs_mkdir", "-l", "vfs_mkdir", "-t", "1ms"));
    g_autofree char *after = kernel_read("set_ftrace_filter");
    kernel_write("set_ftrace_filter", "");
    if (loading->status == 0)
        run_free(RUN_PROGRAM("rmmod", "binfmt_misc"));
    assert_contains(before, "[binfmt_misc]");
    ck_assert_str_eq(after, before);
}

START_TEST(a_setting_that_cannot_be_put_back_is_a_failure)
{
    foreign_instance_create();
    write_file("/run/probesd/undo." FOREIGN_NAME, "trace_clock sundial\n");
    g_autoptr(Run) reset = RUN_PROBESD("--reset");

    assert_status(reset, 1);
    assert_contains(reset->out, "cannot put back \"sundial\" in trace_clock");
    foreign_instance_remove();
}

START_TEST(a_named_instance_must_exist_and_be_free)
{
    assert_refused(2, "no instance", "-B", FOREIGN_NAME, "-e", CALL_EVENT);
    foreign_instance_create();
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "-e", CALL_EVENT);

    assert_refused(1, "another probesd", "-B", FOREIGN_NAME, "-e", CALL_EVENT);
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1");
    foreign_instance_remove();
}

static const char *const clocks[] = {"boot", "local", "global", "mono_raw"};

START_TEST(trace_printk_in_an_instance_is_explained)
{
    foreign_instance_create();
    g_autoptr(Run) run = RUN_PROBESD("--dry-run", "-B", FOREIGN_NAME, "-e", "ftrace/bprint");

    assert_status(run, 0);
    assert_contains(run->err, "trace_printk writes to the top level");
    foreign_instance_remove();
}

START_TEST(a_preserved_instance_begins_with_its_past)
{
    foreign_instance_create();
    kernel_write(FOREIGN "/trace_clock", clocks[_i]);
    kernel_write(FOREIGN "/" CALL_SWITCH, "1");
    make_call(1);
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) run = START_RECORDING("--preserve", "-B", FOREIGN_NAME);

    make_call(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2");
    assert_tracefs_is(before);
    foreign_instance_remove();
}

/* As after a boot-time trace, or trace-cmd stop. */
START_TEST(a_past_whose_events_are_off_by_now_is_decoded)
{
    foreign_instance_create();
    kernel_write(FOREIGN "/" CALL_SWITCH, "1");
    make_call(1);
    kernel_write(FOREIGN "/" CALL_SWITCH, "0");
    g_autoptr(Trace) trace =
        RECORD("--preserve", "-B", FOREIGN_NAME, "-e", CALL_EVENT, "-t", "1ms");
    assert_calls(trace, "1");
    foreign_instance_remove();
}

START_TEST(a_clock_that_cannot_be_placed_is_refused)
{
    foreign_instance_create();
    kernel_write(FOREIGN "/trace_clock", "counter");
    assert_refused(2, "trace_clock", "--preserve", "-B", FOREIGN_NAME);
    foreign_instance_remove();
}

START_TEST(the_preserved_top_level_begins_with_its_past)
{
    kernel_write("trace", "");
    kernel_write(CALL_SWITCH, "1");
    make_call(1);
    kernel_append("trace_marker", "early");
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) run = START_RECORDING("--preserve");

    make_call(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_tracefs_is(before);
    kernel_write(CALL_SWITCH, "0");
    assert_calls(trace, "1 2");
    assert_contains(event_text(trace_nth(trace, "print", 0), "buf"), "early");
}

void add_borrowing_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "borrowing");

    tcase_add_test(tests, a_named_instance_is_used_and_put_back);
    tcase_add_test(tests, the_owners_filters_stay_in_force);
    ADD_TABLE_TEST(tests, each_of_the_owners_settings_is_put_back_exactly, owners_settings);
    ADD_TABLE_TEST(tests, what_a_file_shows_is_turned_into_what_it_takes, shown_values);
    tcase_add_test(tests, a_setting_that_cannot_be_put_back_is_a_failure);
    tcase_add_test(tests, trace_printk_in_an_instance_is_explained);
    tcase_add_test(tests, a_named_instance_must_exist_and_be_free);
    ADD_TABLE_TEST(tests, a_preserved_instance_begins_with_its_past, clocks);
    tcase_add_test(tests, a_past_whose_events_are_off_by_now_is_decoded);
    tcase_add_test(tests, a_clock_that_cannot_be_placed_is_refused);
    if (is_guest_or_skip("preserving the top level")) {
        tcase_add_test(tests, the_preserved_top_level_begins_with_its_past);
        tcase_add_test(tests, a_modules_function_filter_is_put_back);
    }
}
