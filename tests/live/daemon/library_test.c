/* libprobesd-client's sessions, with sources that need no kernel. */
#include "live/daemon/fixture.h"

#include <poll.h>

static Run *server;

static void start_server(void)
{
    server = START_PLAIN_DAEMON();
}

static const struct {
    const char *config;
    int code;
    const char *reason;
} bad_sessions[] = {
    {"{'a", EINVAL, "not valid JSON: line 1"},
    {"[]", EINVAL, "object"},
    {"{}", EINVAL, "nothing to record"},
    {QUIET("'duration': 1,"), EINVAL, "duration_ms"},
    {QUIET("'output_path': 'made',"), EINVAL, "the daemon opens no path"},
    {QUIET("'rotate_period_ms': 100,"), EINVAL, "needs a directory"},
    {SCRIPTED("", ", 'fail_in': 'setup'"), EIO, "told to fail in setup"},
    {SCRIPTED("", ", 'fail_in': 'start'"), EIO, "told to fail in start"},
};

START_TEST(bad_session_gives_its_reason)
{
    g_autoptr(Client) client = new_client(ROOT);

    assert_fails(client, create_session(client, bad_sessions[_i].config, PROBESD_TO_BUFFER, -1),
                 bad_sessions[_i].code, bad_sessions[_i].reason);
    ck_assert_int_eq(probesd_client_state(client), PROBESD_NO_SESSION);
    ck_assert_int_ne(access("made", F_OK), 0);
    assert_ok(client, create_session(client, QUIET(""), PROBESD_TO_BUFFER, -1));
}

START_TEST(calls_out_of_order_are_refused)
{
    g_autoptr(Client) client = probesd_client_new();
    ClientTrace *trace;
    const void *packet;
    size_t size;

    assert_fails(client, probesd_client_start(client), ENOTCONN, "not connected");
    assert_fails(client, probesd_client_connect(client, "absent"), ENOENT, "cannot connect");
    assert_ok(client, probesd_client_connect(client, SOCKET));
    assert_fails(client, probesd_client_stop(client), ESRCH, "no session");
    assert_fails(client, probesd_client_wait(client, -1), ESRCH, "no session");
    assert_fails(client, probesd_client_create(client, &(struct probesd_session_request){0}),
                 EINVAL, "size");
    assert_fails(client, create_session(client, QUIET(""), PROBESD_TO_FD, -1), EINVAL,
                 "without a descriptor");
    assert_fails(client, create_session(client, QUIET(""), PROBESD_TO_FD, open(".", O_RDONLY)),
                 EINVAL, "not open for writing");
    assert_ok(client, create_session(client, QUIET(""), PROBESD_TO_BUFFER, -1));
    assert_fails(client, create_session(client, QUIET(""), PROBESD_TO_BUFFER, -1), EINVAL,
                 "already has");
    assert_fails(client, probesd_client_take_trace(client, &trace), EINVAL, "after the session");
    assert_fails(client, probesd_client_next_packet(client, &packet, &size, 0), EINVAL,
                 "not a stream");
    assert_fails(client, probesd_client_wait(client, 1), ETIMEDOUT, "has not ended");
}

START_TEST(primed_session_starts_flushes_and_stops)
{
    g_autoptr(Client) client = client_with(ROOT, QUIET(DEFERRED));

    ck_assert_int_eq(probesd_client_state(client), PROBESD_PRIMED);
    assert_ok(client, probesd_client_start(client));
    ck_assert_int_eq(probesd_client_state(client), PROBESD_RECORDING);
    assert_ok(client, probesd_client_flush(client));
    g_autoptr(Trace) trace = stop_and_load(client);
    ck_assert_int_eq(probesd_client_state(client), PROBESD_ENDED);
    ck_assert_uint_eq(count_on_track(trace, "steps"), 3);
    ck_assert_uint_gt(probesd_client_bytes_written(client), 0);
    assert_ok(client, probesd_client_stop(client));
}

START_TEST(primed_session_stops_empty)
{
    g_autoptr(Client) client = client_with(ROOT, QUIET(DEFERRED));
    g_autoptr(Trace) trace = stop_and_load(client);

    ck_assert_uint_eq(trace->summary.packet_count, 0);
}

START_TEST(failed_deferred_start_ends_the_session)
{
    g_autoptr(Client) client = client_with(ROOT, SCRIPTED(DEFERRED, ", 'fail_in': 'start'"));

    assert_fails(client, probesd_client_start(client), EIO, "told to fail in start");
    assert_fails(client, probesd_client_wait(client, -1), EIO, "told to fail in start");
}

START_TEST(stop_after_the_duration_gives_the_result)
{
    g_autoptr(Client) other = new_client(ROOT);
    g_autoptr(Client) client =
        client_with(ROOT, SCRIPTED("'duration_ms': 1, 'fail_on_loss': true,", ", 'loses': 2"));

    WAIT_UNTIL(count_sessions(other) == 0);
    assert_fails(client, probesd_client_stop(client), ENOBUFS, "test stage");
}

START_TEST(missed_flush_is_reported)
{
    g_autoptr(Client) client =
        client_with(ROOT, SCRIPTED("'flush_timeout_ms': 10,", ", 'flush': 'NEVER'"));

    assert_fails(client, probesd_client_flush(client), EIO, "flush is incomplete");
}

static int (*const last_calls[])(Client *) = {probesd_client_dispatch, probesd_client_start,
                                              probesd_client_flush, probesd_client_stop};

START_TEST(client_is_freed_in_any_state)
{
    g_autoptr(Client) other = new_client(ROOT);
    Client *client = client_with(ROOT, SCRIPTED(DEFERRED "'data_source_stop_timeout_ms': 50,",
                                                ", 'flush': 'NEVER', 'stop': 'NEVER'"));

    if (_i > 1)
        assert_ok(client, probesd_client_start(client));
    probesd_client_set_blocking(client, false);
    ck_assert_int_eq(last_calls[_i](client), _i ? -EINPROGRESS : 0);
    probesd_client_free(client);
    WAIT_UNTIL(count_sessions(other) == 0);
}

static int poll_for_result(Client *client, int result)
{
    ck_assert_int_eq(result, -EINPROGRESS);
    assert_fails(client, probesd_client_flush(client), EBUSY, "in progress");
    while (result == -EINPROGRESS) {
        ck_assert_int_eq(poll(&(struct pollfd){probesd_client_fd(client), POLLIN, 0}, 1, -1), 1);
        result = probesd_client_dispatch(client);
    }
    return result;
}

START_TEST(event_loop_drives_a_session)
{
    g_autoptr(Client) client = new_client(ROOT);

    probesd_client_set_blocking(client, false);
    assert_fails(client,
                 poll_for_result(client, create_session(client, "{}", PROBESD_TO_STREAM, -1)),
                 EINVAL, "nothing to record");
    ck_assert_int_eq(poll(&(struct pollfd){probesd_client_fd(client), POLLIN, 0}, 1, 20), 0);
    assert_ok(client, poll_for_result(client, create_session(client, QUIET(DEFERRED), PROBESD_TO_FD,
                                                             create_file(OUTPUT))));
    assert_fails(client, poll_for_result(client, probesd_client_flush(client)), EIO, "not started");
    assert_ok(client, poll_for_result(client, probesd_client_start(client)));
    assert_ok(client, poll_for_result(client, probesd_client_flush(client)));
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
    assert_ok(client, poll_for_result(client, probesd_client_stop(client)));
    ck_assert_int_eq(poll(&(struct pollfd){probesd_client_fd(client), POLLIN, 0}, 1, 0), 0);
}

/* Frames the packets again, up to the first result that is not one. */
static int copy_stream(Client *client, GByteArray *copy, int timeout_ms)
{
    const void *packet;
    size_t size;
    int result;

    while ((result = probesd_client_next_packet(client, &packet, &size, timeout_ms)) == 1) {
        const guint8 head[] = {0x0a, (guint8)(size | 0x80), (guint8)(size >> 7 | 0x80),
                               (guint8)(size >> 14)};

        g_byte_array_append(g_byte_array_append(copy, head, sizeof head), packet, (guint)size);
    }
    write_bytes(OUTPUT, copy->data, copy->len);
    return result;
}

START_TEST(stream_gives_packets_while_recording)
{
    g_autoptr(Client) client = new_client(ROOT);
    g_autoptr(GByteArray) copy = g_byte_array_new();

    assert_ok(client, create_session(client, QUIET(""), PROBESD_TO_STREAM, -1));
    assert_ok(client, probesd_client_flush(client));
    ck_assert_int_eq(copy_stream(client, copy, 0), -EAGAIN);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
    assert_ok(client, probesd_client_stop(client));
    ck_assert_int_eq(copy_stream(client, copy, -1), 0);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 3);
}

START_TEST(stream_ends_with_its_duration)
{
    g_autoptr(Client) client = new_client(ROOT);
    g_autoptr(GByteArray) copy = g_byte_array_new();

    assert_ok(client, create_session(client, QUIET("'duration_ms': 5,"), PROBESD_TO_STREAM, -1));
    ck_assert_int_eq(copy_stream(client, copy, -1), 0);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
}

START_TEST(killed_daemon_leaves_cut_traces)
{
    g_autoptr(Client) buffered = client_with(ROOT, QUIET(""));
    g_autoptr(Client) streaming = new_client(ROOT);
    g_autoptr(GByteArray) copy = g_byte_array_new();
    g_autoptr(ClientTrace) trace = NULL;

    assert_ok(streaming, create_session(streaming, QUIET(""), PROBESD_TO_STREAM, -1));
    assert_ok(streaming, probesd_client_flush(streaming));
    assert_ok(buffered, probesd_client_flush(buffered));
    run_stop(server, SIGKILL);

    assert_fails(streaming, copy_stream(streaming, copy, -1), ENODATA, "is cut");
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);
    assert_fails(buffered, probesd_client_stop(buffered), ECONNRESET, "has gone");
    assert_ok(buffered, probesd_client_take_trace(buffered, &trace));
    ck_assert_int_eq(probesd_trace_check(trace), -ENODATA);
    ck_assert_int_eq(probesd_trace_save(trace, OUTPUT, 0), 0);
    ck_assert_uint_eq(count_in_file(OUTPUT, "steps"), 2);

    start_server();
    assert_ok(buffered, probesd_client_connect(buffered, SOCKET));
    assert_ok(buffered, create_session(buffered, QUIET(""), PROBESD_TO_BUFFER, -1));
}

void add_library_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "library"));

    tcase_add_checked_fixture(tests, start_server, NULL);
    ADD_TABLE_TEST(tests, bad_session_gives_its_reason, bad_sessions);
    tcase_add_test(tests, calls_out_of_order_are_refused);
    tcase_add_test(tests, primed_session_starts_flushes_and_stops);
    tcase_add_test(tests, primed_session_stops_empty);
    tcase_add_test(tests, failed_deferred_start_ends_the_session);
    tcase_add_test(tests, stop_after_the_duration_gives_the_result);
    tcase_add_test(tests, missed_flush_is_reported);
    ADD_TABLE_TEST(tests, client_is_freed_in_any_state, last_calls);
    tcase_add_test(tests, event_loop_drives_a_session);
    tcase_add_test(tests, stream_gives_packets_while_recording);
    tcase_add_test(tests, stream_ends_with_its_duration);
    tcase_add_test(tests, killed_daemon_leaves_cut_traces);
}
