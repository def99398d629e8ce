/* A plugin that fails beside the ftrace plugin. Each test ends by comparing tracefs. */
#include "live/faults/faults.h"

/* The fault comes with the second sample, after the first commit of the other sources. */
#define FAULTY(fault)                                                     \
    CALLS_AND("'flush_timeout_ms': 1, 'data_source_stop_timeout_ms': 1,", \
              "'name': 'test.misbehaving', 'sample_period_ms': 200, 'fault': '" fault "'")

static const struct {
    enum way way;
    int status;
    const char *config;
    const char *message;
} fatal_faults[] = {
    {ONE_SHOT, 128 + SIGABRT, FAULTY("crash"), "test.misbehaving crashed"},
    {ONE_SHOT, 128 + SIGABRT, FAULTY("crash_on_thread"), "test.misbehaving crashed"},
    {THROUGH_DAEMON, 128 + SIGABRT, FAULTY("crash"), "test.misbehaving crashed"},
    {THROUGH_DAEMON, 1, FAULTY("hang"), "test.misbehaving missed its deadline"},
};

START_TEST(fatal_fault_is_named_and_cleaned_up)
{
    g_autoptr(Run) run =
        run_wait(start_recorder(fatal_faults[_i].way, fatal_faults[_i].config, OUTPUT));
    const Run *host = run;

    if (fatal_faults[_i].way == THROUGH_DAEMON) {
        assert_status(run, 1);
        assert_contains(run->err, "the daemon has gone away");
        host = run_wait(running_daemon());
    }
    assert_status(host, fatal_faults[_i].status);
    assert_contains(host->err, fatal_faults[_i].message);
    ck_assert_uint_eq(host->out_size, 0);
    ck_assert_uint_eq(count_own_instances(), 0);
    g_autoptr(Trace) trace = trace_load_cut(OUTPUT);
    ck_assert_uint_gt(trace->packets->len, 0);
}

START_TEST(plugin_that_never_acknowledges_costs_the_others_nothing)
{
    g_autoptr(Run) run = await_start(start_recorder(
        (enum way)_i,
        CALLS_AND(
            "'flush_period_ms': 10, 'flush_timeout_ms': 50, 'data_source_stop_timeout_ms': 500,",
            "'name': 'test.scripted', 'finish_after_flushes': -1, 'flush': 'NEVER', "
            "'stop': 'NEVER'"),
        OUTPUT));

    make_call(1);
    run_wait_for_message(run, "test.scripted: missed its flush deadline");
    make_call(2);
    assert_status(run_stop(run, SIGINT), 1);
    assert_contains(run->err, "test.scripted: missed its stop deadline");
    assert_contains(run->err, "test.scripted: lost an unknown number of events: missed deadline");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    assert_calls(trace, "1 2");
    ck_assert_uint_ge(trace->losses->len, 1);
}

START_TEST(pause_within_a_callback_is_not_a_hang)
{
    g_autoptr(Run) run = start_recorder(ONE_SHOT, FAULTY("pauses"), OUTPUT);

    run_wait_for_message(run, "pausing");
    g_usleep((gulong)7 * G_USEC_PER_SEC);
    kill(run->pid, SIGCONT);
    run_wait_for_message(run, "resumed");
    run_stop(run, SIGINT);
    assert_lacks(run->err, "blocking the event loop");
}

void add_plugin_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "plugin"));

    ADD_TABLE_TEST(tests, fatal_fault_is_named_and_cleaned_up, fatal_faults);
    ADD_BOTH_WAYS(tests, plugin_that_never_acknowledges_costs_the_others_nothing);
    if (is_long_run())
        tcase_add_test(tests, pause_within_a_callback_is_not_a_hang);
}
