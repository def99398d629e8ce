/* The daemon's start and end. */
#include "live/daemon/fixture.h"

#include "protocol/wire.h"

#include <sys/prctl.h>
#include <sys/socket.h>

static int activated_socket;

static const struct {
    const char *words[5];
    int status;
    const char *message;
} bad_starts[] = {
    {{"--group", GROUP}, 2, "--group goes with --listen"},
    {{"--listen", SOCKET, "--group", "no such group"}, 2, "there is no group"},
    {{"--listen", SOCKET, "--max-sessions", "0"}, 2, "from 1 to 512"},
    {{"--listen", SOCKET, "-t", "1s"}, 2, "takes no session"},
    {{"--listen", ""}, 2, "1 to 107 bytes"},
    {{"--listen", "file"}, 1, "is not a socket"},
    {{"--listen", "no/such/directory"}, 1, "No such file"},
};

START_TEST(bad_start_is_refused)
{
    write_file("file", "precious");
    assert_outcome(run_wait(run_start(&(struct run_setup){0}, bad_starts[_i].words)),
                   bad_starts[_i].status, bad_starts[_i].message);
    g_autofree char *text = read_file("file");
    ck_assert_str_eq(text, "precious");
}

START_TEST(one_shot_refuses_a_deferred_start)
{
    const char *config = session_file(SESSION_OF(DEFERRED, "'name': 'linux.system_info'"));

    assert_outcome(RUN_PROBESD("-c", config), 2, "deferred_start: without the daemon");
}

START_TEST(live_socket_is_kept_and_stale_one_replaced)
{
    Run *first = START_PLAIN_DAEMON();

    assert_outcome(RUN_PROBESD("--listen", SOCKET), 1, "another program is listening");
    CTL_OK("sessions");
    run_stop(first, SIGKILL);
    assert_outcome(RUN_CTL("sessions"), 1, "start the daemon with");
    START_PLAIN_DAEMON();
    CTL_OK("sessions");
}

START_TEST(sigterm_finishes_every_trace)
{
    Run *daemon = START_PLAIN_DAEMON();
    g_autoptr(Client) primed = client_with(ROOT, QUIET(DEFERRED));
    g_autoptr(Client) running = client_with(ROOT, QUIET(""));

    CTL_OK("record", "--detach", "-c", session_file(QUIET(NAMED("a"))), "-o", OUTPUT);
    run_stop(daemon, SIGTERM);
    assert_status(daemon, 0);
    ck_assert_int_ne(access(SOCKET, F_OK), 0);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
    assert_ok(primed, probesd_client_wait(primed, -1));
    g_autoptr(Trace) trace = stop_and_load(running);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 2);
}

START_TEST(second_signal_gives_up_on_a_session)
{
    Run *daemon = START_PLAIN_DAEMON();
    g_autoptr(Client) client =
        client_with(ROOT, SCRIPTED("'data_source_stop_timeout_ms': 3600000,", ", 'stop': 'NEVER'"));

    kill(daemon->pid, SIGTERM);
    WAIT_UNTIL(access(SOCKET, F_OK) != 0);
    run_stop(daemon, SIGTERM);
    assert_status(daemon, 0);
    assert_fails(client, probesd_client_wait(client, -1), EIO, "before the trace was whole");
}

static void pass_socket_as_systemd_does(void)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(activated_socket, 3);
    fcntl(3, F_SETFD, 0);
    setenv("LISTEN_PID", pid, true);
    setenv("LISTEN_FDS", "1", true);
}

START_TEST(activated_socket_is_used_and_left)
{
    struct sockaddr_un address;

    activated_socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    ck_assert(wire_address(SOCKET, &address));
    ck_assert_int_eq(bind(activated_socket, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(activated_socket, 1), 0);
    g_autoptr(Run) early = START_CTL("sessions");
    Run *daemon = start_daemon(&(struct run_setup){.in_child = pass_socket_as_systemd_does},
                               ARGUMENTS("--verbose"));
    run_wait(early);
    assert_status(early, 0);
    run_stop(daemon, SIGTERM);
    assert_status(daemon, 0);
    ck_assert_int_eq(access(SOCKET, F_OK), 0);
}

void add_service_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "service"));

    ADD_TABLE_TEST(tests, bad_start_is_refused, bad_starts);
    tcase_add_test(tests, one_shot_refuses_a_deferred_start);
    tcase_add_test(tests, live_socket_is_kept_and_stale_one_replaced);
    tcase_add_test(tests, sigterm_finishes_every_trace);
    tcase_add_test(tests, second_signal_gives_up_on_a_session);
    tcase_add_test(tests, activated_socket_is_used_and_left);
}
