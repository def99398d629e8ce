/* Clients that die, stall or come in floods, and commands that are cut short. */
#include "live/faults/faults.h"

#include "live/daemon/bare_client.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#define PLACE "place"
#define IN_PLACE PLACE "/" OUTPUT
#define RING "'buffers': [{'size_kb': 1024}],"
#define ROTATED "'rotate_period_ms': 1000,"

static void make_place(void)
{
    ck_assert_int_eq(mkdir(PLACE, 0755), 0);
}

static void await_rest(pid_t daemon, guint descriptors)
{
    WAIT_UNTIL(count_descriptors(daemon) == descriptors);
}

/* The socket delivers whole datagrams, so the middle of a message is one that is cut short. */
START_TEST(request_cut_at_any_byte_leaves_nothing)
{
    g_autofree char *config = json_of(QUIET(""));
    Control__Request request = CONTROL__REQUEST__INIT;
    const pid_t daemon = START_PLAIN_DAEMON()->pid;
    const guint descriptors = count_descriptors(daemon);
    const int output = open("/dev/null", O_WRONLY);

    request.verb = CONTROL__VERB__CREATE;
    request.config = config;
    g_autoptr(GBytes) whole = wire_pack(&request.base);
    const int stalled = connect_bare();
    for (size_t size = 0; size <= g_bytes_get_size(whole); size++) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, 0, size);
        const int dying = connect_bare();

        ck_assert_int_eq(wire_send(dying, part, output), 0);
        close(dying);
        if (size > 0 && size < g_bytes_get_size(whole)) {
            ck_assert_int_eq(wire_send(stalled, part, output), 0);
            assert_next_outcome(stalled, CONTROL__OUTCOME__INVALID);
        }
    }
    assert_others_are_served();
    close(stalled);
    await_rest(daemon, descriptors);
}

static int flush(Client *client)
{
    return probesd_client_flush(client);
}

static int snapshot(Client *client)
{
    return probesd_client_snapshot(client, create_file("snapshot"));
}

static int (*const slow_requests[])(Client *) = {flush, snapshot, probesd_client_stop};

START_TEST(client_that_dies_before_its_answer_leaves_a_whole_file)
{
    const pid_t daemon = START_PLAIN_DAEMON()->pid;
    const guint descriptors = count_descriptors(daemon);
    Client *client = new_client(ROOT);

    assert_ok(client, create_session(client,
                                     SCRIPTED(RING "'flush_timeout_ms': 100,"
                                                   "'data_source_stop_timeout_ms': 100,",
                                              ", 'flush': 'NEVER', 'stop': 'NEVER'"),
                                     PROBESD_TO_FD, create_file(OUTPUT)));
    probesd_client_set_blocking(client, false);
    ck_assert_int_eq(slow_requests[_i](client), -EINPROGRESS);
    assert_others_are_served();
    probesd_client_free(client);
    await_rest(daemon, descriptors);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_ge(count_on_track(trace, "steps"), 2);
}

START_TEST(paused_client_holds_up_nobody)
{
    g_autoptr(Run) run = await_start(start_recorder(THROUGH_DAEMON, HELLO(""), OUTPUT));

    run_wait_for_file(run, OUTPUT);
    pause_program(run);
    assert_others_are_served();
    CTL_OK("stop", "a");
    trace_free(trace_load(OUTPUT));
    kill(run->pid, SIGCONT);
    assert_status(run_wait(run), 0);
}

static void allow_few_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = 64, .rlim_max = 64});
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

START_TEST(flood_of_connections_passes)
{
    enum {
        HELD = 100,
        FLEETING = 2000,
    };
    Run *daemon = start_daemon(&(struct run_setup){.in_child = allow_few_descriptors},
                               ARGUMENTS("--max-sessions", "4"));
    g_autoptr(Client) client = client_with(ROOT, QUIET(""));
    const guint descriptors = count_descriptors(daemon->pid);
    int held[HELD];

    for (int i = 0; i < HELD; i++)
        held[i] = connect_unanswered();
    run_wait_for_message(daemon, "Too many open files");
    assert_ok(client, probesd_client_flush(client));
    for (int i = 0; i < HELD; i++)
        close(held[i]);
    for (int i = 0; i < FLEETING; i++)
        close(connect_unanswered());
    close(connect_bare());
    WAIT_UNTIL(count_descriptors(daemon->pid) <= descriptors);
    assert_others_are_served();
    g_autoptr(Trace) trace = stop_and_load(client);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 3);
}

static const int interruptions[] = {SIGINT, SIGKILL};

START_TEST(interrupted_snapshot_leaves_no_file)
{
    g_autoptr(Run) run = await_start(start_recorder(
        THROUGH_DAEMON, SCRIPTED(RING "'flush_timeout_ms': 60000,", ", 'flush': 'NEVER'"), OUTPUT));
    const guint descriptors = count_descriptors(host_pid());
    g_autoptr(Run) asker = START_CTL("snapshot", "a", "-o", (IN_PLACE));

    /* Its connection and its file. */
    WAIT_UNTIL(count_descriptors(host_pid()) == descriptors + 2);
    assert_status(run_stop(asker, interruptions[_i]), 128 + interruptions[_i]);
    assert_no_files(PLACE);
    assert_status(run_stop(run, SIGINT), 0);
}

START_TEST(failed_start_leaves_no_rotated_file)
{
    assert_outcome(
        run_wait(start_recorder((enum way)_i, SCRIPTED(ROTATED, ", 'fail_in': 'start'"), IN_PLACE)),
        1, "told to fail in start");
    assert_no_files(PLACE);
    session_file(QUIET(ROTATED));
#define MISSING_COMMAND "-c", "session.json", "-o", (IN_PLACE), "--", "./missing"
    assert_outcome(_i == ONE_SHOT ? RUN_PROBESD("--plugin-dir", "plugins", MISSING_COMMAND)
                                  : RUN_CTL("record", MISSING_COMMAND),
                   127, "cannot run");
    assert_no_files(PLACE);
}

START_TEST(failed_deferred_start_leaves_no_rotated_file)
{
    START_PLAIN_DAEMON();
    CTL_OK("record", "--name", "a", "--detach", "-o", (IN_PLACE), "-c",
           session_file(SCRIPTED(DEFERRED ROTATED, ", 'fail_in': 'start'")));
    assert_outcome(RUN_CTL("start", "a"), 1, "told to fail in start");
    assert_no_files(PLACE);
}

START_TEST(sessions_of_a_killed_script_are_found_and_all_stopped)
{
    static const char *const detached[] = {"b", "c", "d"};
    g_autoptr(Run) killed = await_start(start_recorder(THROUGH_DAEMON, QUIET(""), OUTPUT));
    g_autoptr(Client) watcher = new_client(ROOT);

    for (size_t i = 0; i < G_N_ELEMENTS(detached); i++)
        CTL_OK("record", "--name", detached[i], "--detach", "-c", "session.json", "-o",
               detached[i]);
    run_stop(killed, SIGKILL);
    WAIT_UNTIL(count_sessions(watcher) == G_N_ELEMENTS(detached));
    CTL_OK("stop", "b");
    G_GNUC_UNUSED g_autoptr(Client) nameless = client_with(ROOT, QUIET(""));
    assert_outcome(RUN_CTL("stop", "--all", "c"), 2, "or --all");
    ck_assert_uint_eq(count_sessions(watcher), 3);
    CTL_OK("stop", "--all");
    ck_assert_uint_eq(count_sessions(watcher), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(detached); i++)
        ck_assert_uint_eq(count_in_file(detached[i], "steps"), 2);
    CTL_OK("stop", "--all");
}

START_TEST(stopping_all_goes_on_after_a_failure)
{
    START_PLAIN_DAEMON();
    G_GNUC_UNUSED g_autoptr(Client) failing =
        client_with(ROOT, SCRIPTED("", ", 'fail_in': 'stop'"));
    g_autoptr(Client) sound = client_with(ROOT, QUIET(""));

    assert_outcome(RUN_CTL("stop", "--all"), 1, "told to fail in stop");
    assert_ok(sound, probesd_client_wait(sound, -1));
}

void add_client_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "client"));

    tcase_add_checked_fixture(tests, make_place, NULL);
    tcase_add_test(tests, request_cut_at_any_byte_leaves_nothing);
    ADD_TABLE_TEST(tests, client_that_dies_before_its_answer_leaves_a_whole_file, slow_requests);
    tcase_add_test(tests, paused_client_holds_up_nobody);
    tcase_add_test(tests, flood_of_connections_passes);
    ADD_TABLE_TEST(tests, interrupted_snapshot_leaves_no_file, interruptions);
    ADD_BOTH_WAYS(tests, failed_start_leaves_no_rotated_file);
    tcase_add_test(tests, failed_deferred_start_leaves_no_rotated_file);
    tcase_add_test(tests, sessions_of_a_killed_script_are_found_and_all_stopped);
    tcase_add_test(tests, stopping_all_goes_on_after_a_failure);
}
