/* probesctl, with sources that need no kernel. */
#include "live/daemon/fixture.h"

#define RING "'buffers': [{'size_kb': 1024}],"
#define TRIGGERS(mode) \
    "'trigger_config': {'trigger_mode': '" mode "', 'triggers': [{'name': 'go'}]},"

static void start_plain_daemon(void)
{
    START_PLAIN_DAEMON();
}

static void detach(const char *config)
{
    CTL_OK("record", "--detach", "--name", "a", "-c", session_file(config), "-o", OUTPUT);
}

static bool is_listed(const char *text)
{
    g_autoptr(Run) run = RUN_CTL("sessions");

    assert_status(run, 0);
    return strstr(run->out, text) != NULL;
}

static const struct {
    const char *words[7];
    int status;
    const char *message;
} bad_commands[] = {
    {{NULL}, 2, "a command is needed"},
    {{"recrod"}, 2, "did you mean \"record\""},
    {{"stop"}, 2, "stop takes a session's name"},
    {{"sessions", "a"}, 2, "takes no operand"},
    {{"flush", "a", "-t", "1s"}, 2, "unknown option -t"},
    {{"stop", "a\033"}, 1, "there is no session \"a\\x1b\""},
    {{"trigger", "go"}, 1, "none of your running sessions"},
    {{"record", "-c", "session.json", "--detach"}, 2, "needs a name"},
    {{"record", "--name", "a", "--detach", "--", "true"}, 2, "does not go with a command"},
    {{"record", "-c", "session.json", "--rotate-time", "1s", "-o-"}, 2, "needs a file name"},
    {{"record", "-c", "session.json", "--", "/no/such/program"}, 127, "cannot run"},
};

START_TEST(bad_command_is_refused)
{
    session_file(QUIET(""));
    assert_outcome(run_wait(start_probesctl(ROOT, bad_commands[_i].words)), bad_commands[_i].status,
                   bad_commands[_i].message);
    ck_assert_int_ne(access("trace.pftrace", F_OK), 0);
}

START_TEST(records_for_a_time)
{
    struct stat status;

    CTL_OK("record", "-c", session_file(HELLO("")), "-t", "20ms", "-o", OUTPUT);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_gt(count_on_track(trace, "hello.ticks"), 0);
    ck_assert_int_eq(stat(OUTPUT, &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0600);
}

START_TEST(records_to_standard_output)
{
    g_autoptr(Run) run =
        RUN_CTL("record", "-c", session_file(QUIET("")), "-o", "-", "--", "echo", "noise");

    assert_status(run, 0);
    assert_contains(run->err, "noise");
    write_bytes(OUTPUT, run->out, run->out_size);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
}

START_TEST(exit_status_tells_the_outcome)
{
    assert_outcome(RUN_CTL("record", "-c", session_file(QUIET("")), "--", "sh", "-c", "exit 7"), 7,
                   "");
    assert_outcome(RUN_CTL("record", "-c", session_file(SCRIPTED("", ", 'loses': 5")), "-t", "1ms",
                           "--fail-on-loss"),
                   3, "test stage");
    assert_outcome(RUN_CTL("record", "-c", session_file(HELLO("")), "-o", "/dev/full"), 1,
                   "No space left");
}

START_TEST(failed_start_leaves_an_existing_file)
{
    write_file(OUTPUT, "precious");
    assert_outcome(RUN_CTL("record", "-c", session_file(SCRIPTED("", ", 'fail_in': 'start'")),
                           "--force", "-o", OUTPUT),
                   1, "told to fail in start");
    g_autofree char *text = read_file(OUTPUT);
    ck_assert_str_eq(text, "precious");
}

START_TEST(flags_mean_what_they_do_without_the_daemon)
{
#define FLAGS \
    "--preset", "irq", "-e", "sched/*", "-t", "2s", "-z", "zstd", "-o", "x", "--print-config"
    g_autoptr(Run) remote = RUN_CTL("record", FLAGS);
    g_autoptr(Run) local = RUN_PROBESD(FLAGS);

    assert_status(remote, 0);
    assert_contains(remote->out, "sched/*");
    ck_assert_str_eq(remote->out, local->out);
}

START_TEST(dry_run_checks_and_writes_nothing)
{
    assert_outcome(RUN_CTL("record", "-c", session_file(QUIET("")), "--dry-run", "-o", OUTPUT), 0,
                   "the session is valid");
    assert_outcome(
        RUN_CTL("record", "-c", session_file(SCRIPTED("", ", 'fail_in': 'check'")), "--dry-run"), 1,
        "told to fail in check");
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
}

START_TEST(detached_session_is_started_flushed_and_stopped)
{
    detach(SCRIPTED(DEFERRED, ", 'flush': 'LATER'"));
    ck_assert(is_listed("primed     detached"));
    assert_outcome(RUN_CTL("record", "--name", "a", "-c", "session.json"), 1, "already have");
    assert_outcome(RUN_CTL("flush", "a"), 1, "has not started");
    CTL_OK("start", "a");
    assert_outcome(RUN_CTL("start", "a"), 1, "already started");
    ck_assert(is_listed("recording"));
    CTL_OK("flush", "a");
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 3);
    CTL_OK("stop", "1");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 4);
    ck_assert(!is_listed("NAME"));
}

START_TEST(stop_tells_of_an_earlier_fault)
{
    detach(SCRIPTED("", ", 'fail_in': 'flush'"));
    run_free(RUN_CTL("flush", "a"));
    assert_outcome(RUN_CTL("stop", "a"), 1, "told to fail in flush");
}

START_TEST(command_waits_for_a_deferred_start)
{
    g_autoptr(Run) run = START_CTL("record", "--name", "a", "-c", session_file(QUIET(DEFERRED)),
                                   "-o", OUTPUT, "--", "touch", "ran");

    run_wait_for_file(run, OUTPUT);
    ck_assert(is_listed("primed     attached"));
    ck_assert_int_ne(access("ran", F_OK), 0);
    CTL_OK("start", "a");
    run_wait(run);
    assert_status(run, 0);
    ck_assert_int_eq(access("ran", F_OK), 0);
}

static const int endings[] = {SIGINT, SIGTERM, SIGKILL, 0};

START_TEST(session_ends_whole_with_its_client)
{
    g_autoptr(Run) run =
        START_CTL("record", "--name", "a", "-c", session_file(QUIET("")), "-o", OUTPUT);

    run_wait_for_file(run, OUTPUT);
    if (!endings[_i])
        CTL_OK("stop", "a");
    run_stop(run, endings[_i]);
    assert_status(run, endings[_i] == SIGKILL ? 128 + SIGKILL : 0);
    WAIT_UNTIL(!is_listed("NAME"));
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 2);
}

START_TEST(snapshot_leaves_a_ring_running)
{
    detach(HELLO(RING));
    CTL_OK("snapshot", "a", "-o", "snapshot");
    ck_assert_uint_gt(count_in_file("snapshot", "hello.ticks"), 0);
    ck_assert(is_listed("recording"));
}

START_TEST(snapshot_needs_a_ring)
{
    detach(QUIET(""));
    assert_outcome(RUN_CTL("snapshot", "a", "-o", "snapshot"), 2, "has no ring");
    ck_assert_int_ne(access("snapshot", F_OK), 0);
}

START_TEST(trigger_stops_a_session)
{
    detach(QUIET(RING TRIGGERS("STOP_TRACING")));
    assert_outcome(RUN_CTL("trigger", "other"), 1, "takes the trigger \"other\"");
    CTL_OK("trigger", "go");
    WAIT_UNTIL(!is_listed("NAME"));
    ck_assert_uint_ge(count_in_file(OUTPUT, "steps"), 2);
}

START_TEST(trigger_saves_a_numbered_file)
{
    detach(HELLO(RING TRIGGERS("CLONE_SNAPSHOT")));
    CTL_OK("trigger", "go", "a");
    WAIT_UNTIL(access("out-0001.pftrace", F_OK) == 0);
    CTL_OK("stop", "a");
    ck_assert_uint_gt(count_in_file("out-0001.pftrace", "hello.ticks"), 0);
}

static const char *const rings[] = {HELLO(RING), HELLO(RING TRIGGERS("CLONE_SNAPSHOT"))};

START_TEST(sigusr1_saves_a_snapshot)
{
    g_autoptr(Run) run = START_CTL("record", "-c", session_file(rings[_i]), "-o", OUTPUT, "--",
                                   "sh", "-c", "kill -USR1 $PPID; exec sleep 600");

    run_wait_for_file(run, "out-0001.pftrace");
    run_stop(run, SIGINT);
    assert_status(run, 0);
    ck_assert_uint_gt(count_in_file("out-0001.pftrace", "hello.ticks"), 0);
}

void add_command_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "probesctl"));

    tcase_add_checked_fixture(tests, start_plain_daemon, NULL);
    ADD_TABLE_TEST(tests, bad_command_is_refused, bad_commands);
    tcase_add_test(tests, records_for_a_time);
    tcase_add_test(tests, records_to_standard_output);
    tcase_add_test(tests, exit_status_tells_the_outcome);
    tcase_add_test(tests, failed_start_leaves_an_existing_file);
    tcase_add_test(tests, flags_mean_what_they_do_without_the_daemon);
    tcase_add_test(tests, dry_run_checks_and_writes_nothing);
    tcase_add_test(tests, detached_session_is_started_flushed_and_stopped);
    tcase_add_test(tests, stop_tells_of_an_earlier_fault);
    tcase_add_test(tests, command_waits_for_a_deferred_start);
    ADD_TABLE_TEST(tests, session_ends_whole_with_its_client, endings);
    tcase_add_test(tests, snapshot_leaves_a_ring_running);
    tcase_add_test(tests, snapshot_needs_a_ring);
    tcase_add_test(tests, trigger_stops_a_session);
    tcase_add_test(tests, trigger_saves_a_numbered_file);
    ADD_TABLE_TEST(tests, sigusr1_saves_a_snapshot, rings);
}
