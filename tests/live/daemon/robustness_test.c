/* Clients that stall, send nonsense or ask for too much. */
#include "live/daemon/fixture.h"

#include "live/daemon/bare_client.h"

#include <poll.h>
#include <sys/socket.h>

START_TEST(bad_messages_are_refused_and_survived)
{
    g_autofree char *large = g_strnfill(WIRE_LARGEST_MESSAGE + 1, ' ');
    g_autoptr(GBytes) unknown = request_of(999);
    g_autoptr(GBytes) list = request_of(CONTROL__VERB__LIST);

    START_PLAIN_DAEMON();
    const int socket = connect_bare();
    ck_assert_int_gt(send(socket, large, strlen(large), 0), 0);
    assert_next_outcome(socket, CONTROL__OUTCOME__OVER_LIMIT);
    ck_assert_int_gt(send(socket, "\xff\xff", 2, 0), 0);
    assert_next_outcome(socket, CONTROL__OUTCOME__INVALID);
    ck_assert_int_eq(wire_send(socket, unknown, -1), 0);
    assert_next_outcome(socket, CONTROL__OUTCOME__INVALID);
    ck_assert_int_eq(wire_send(socket, list, -1), 0);
    assert_next_outcome(socket, CONTROL__OUTCOME__DONE);

    g_autoptr(Client) client = new_client(ROOT);
    assert_fails(client, create_session(client, large, PROBESD_TO_BUFFER, -1), EDQUOT, "128 KiB");
}

START_TEST(unwanted_descriptor_is_closed)
{
    g_autoptr(GBytes) list = request_of(CONTROL__VERB__LIST);
    int ends[2];
    char byte;

    START_PLAIN_DAEMON();
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(wire_send(connect_bare(), list, ends[1]), 0);
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], &byte, 1), 0);
}

START_TEST(client_that_does_not_read_holds_up_nobody)
{
    g_autoptr(GBytes) list = request_of(CONTROL__VERB__LIST);
    guint sent = 0;

    START_PLAIN_DAEMON();
    const int socket = connect_bare();
    /* Until the daemon has stopped taking requests. */
    do
        while (wire_send(socket, list, -1) == 0)
            sent++;
    while (poll(&(struct pollfd){socket, POLLOUT, 0}, 1, 200) == 1);
    assert_others_are_served();
    while (sent--)
        assert_next_outcome(socket, CONTROL__OUTCOME__DONE);
}

START_TEST(stalled_output_holds_up_nobody)
{
    static const char page[4096];
    int ends[2];

    START_PLAIN_DAEMON();
    g_autoptr(Client) stalled = new_client(ROOT);
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    while (write(ends[1], page, sizeof page) > 0)
        continue;
    ck_assert_int_eq(fcntl(ends[1], F_SETFL, 0), 0);
    assert_ok(stalled, create_session(stalled,
                                      HELLO(NAMED("a") "'flush_timeout_ms': 3600000,"
                                                       "'data_source_stop_timeout_ms': 100,"),
                                      PROBESD_TO_FD, ends[1]));
    probesd_client_set_blocking(stalled, false);
    ck_assert_int_eq(probesd_client_flush(stalled), -EINPROGRESS);
    assert_others_are_served();
    ck_assert_int_eq(probesd_client_dispatch(stalled), -EINPROGRESS);
    assert_outcome(RUN_CTL("stop", "a"), 1, "has stopped taking data");
    assert_fails(stalled, probesd_client_wait(stalled, -1), EIO, "has stopped taking data");
}

START_TEST(closed_pipe_ends_its_session_alone)
{
    int ends[2];

    START_PLAIN_DAEMON();
    g_autoptr(Client) client = new_client(ROOT);
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    assert_ok(client, create_session(client, HELLO(""), PROBESD_TO_FD, ends[1]));
    assert_fails(client, probesd_client_wait(client, -1), EIO, "Broken pipe");
    assert_others_are_served();
}

START_TEST(limits_refuse_until_there_is_room)
{
    START_DAEMON("--max-sessions", "2", "--max-memory", "64M");
    g_autoptr(Client) first = client_with(ROOT, QUIET("'buffers': [{'size_kb': 32768}],"));
    g_autoptr(Client) client = new_client(ROOT);

    assert_fails(
        client,
        create_session(client, QUIET("'buffers': [{'size_kb': 32768}],"), PROBESD_TO_BUFFER, -1),
        EDQUOT, "needs 40 MiB, and 24 MiB are left");
    assert_fails(client,
                 create_session(client,
                                SESSION_OF("", "'name': 'linux.ftrace', "
                                               "'ftrace_config': {'buffer_size_kb': 65536}"),
                                PROBESD_TO_BUFFER, -1),
                 EDQUOT, "--max-memory");
    g_autoptr(Client) second = client_with(ROOT, QUIET(""));
    assert_fails(client, create_session(client, QUIET(""), PROBESD_TO_BUFFER, -1), EDQUOT,
                 "limit of 2 sessions");
    assert_ok(second, probesd_client_stop(second));
    assert_ok(client, create_session(client, QUIET(""), PROBESD_TO_BUFFER, -1));
    assert_ok(first, probesd_client_stop(first));
}

void add_robustness_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "robustness"));

    tcase_add_test(tests, bad_messages_are_refused_and_survived);
    tcase_add_test(tests, unwanted_descriptor_is_closed);
    tcase_add_test(tests, client_that_does_not_read_holds_up_nobody);
    tcase_add_test(tests, stalled_output_holds_up_nobody);
    tcase_add_test(tests, closed_pipe_ends_its_session_alone);
    tcase_add_test(tests, limits_refuse_until_there_is_room);
}
