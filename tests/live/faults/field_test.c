/* What users of other tracers have met: silent failures, rotated files that do not open, and files
 * or streams that are of no use until the end. */
#include "live/faults/faults.h"

#include <probesd/writer.h>
#include <sys/mount.h>

#define FTRACE(options) SESSION_OF("", "'name': 'linux.ftrace', 'ftrace_config': {" options "}")

static const struct {
    const char *config;
    bool denies_writes;
    int status;
    const char *reason;
} bad_setups[] = {
    {FTRACE("'ftrace_events': ['sched/sched_swich'], 'require_events': true"), false, 2,
     "sched/sched_switch"},
    {FTRACE("'ftrace_events': ['" CALL_EVENT "'], "
            "'event_filters': [{'event': '" CALL_EVENT "', 'filter': 'colour == 1'}]"),
     false, 2, "colour"},
    {CALLS(""), true, 1, "read-only"},
};

START_TEST(failed_setup_is_told_at_the_client)
{
    /* A bind mount, so that only this namespace is refused. */
    if (bad_setups[_i].denies_writes) {
        umount2("/sys/kernel/debug", MNT_DETACH);
        ck_assert_int_eq(mount(NULL, TRACEFS, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL), 0);
    }
    ck_assert_int_eq(mkdir("place", 0755), 0);
    assert_outcome(run_wait(start_recorder(THROUGH_DAEMON, bad_setups[_i].config, "place/out")),
                   bad_setups[_i].status, bad_setups[_i].reason);
    assert_no_files("place");
}

static bool names_process(const Trace *trace, pid_t pid, const char *name)
{
    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__ProcessTree *tree =
            ((const Pftrace__Packet *)trace->packets->pdata[i])->process_tree;

        for (size_t j = 0; tree && j < tree->n_threads; j++)
            if (tree->threads[j]->tid == pid && g_strcmp0(tree->threads[j]->name, name) == 0)
                return true;
    }
    return false;
}

START_TEST(timed_rotated_files_open_alone_with_names_and_every_event)
{
    g_autofree char *config =
        g_strdup_printf(CALLS_AND("'rotate_period_ms': %d,", "'name': 'linux.process_stats'"),
                        is_long_run() ? 1000 : 100);
    int64_t next = 0;
    guint named = 0;

    ck_assert_int_eq(mkdir("rotated", 0755), 0);
    g_autoptr(Run) run = await_start(start_recorder((enum way)_i, config, "rotated/" OUTPUT));
    Flood *flood = flood_start(5000);
    const pid_t pid = flood_pid(flood);
    run_wait_for_file(run, "rotated/out-0005.pftrace");
    /* Names come from /proc, so the process outlives the session. */
    kill(pid, SIGSTOP);
    assert_status(run_stop(run, SIGINT), 0);
    kill(pid, SIGCONT);
    const uint64_t written = flood_stop(flood);

    g_autoptr(GPtrArray) paths = files_in("rotated");
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(Trace) rotated = trace_load(paths->pdata[i]);

        next = follow_calls(rotated, next);
        ck_assert_msg(!trace_count(rotated, CALL_EVENT) || names_process(rotated, pid, "flood"),
                      "%s lacks the name", (const char *)paths->pdata[i]);
        named += trace_count(rotated, CALL_EVENT) > 0;
    }
    ck_assert_uint_gt(named, 1);
    /* The flood finishes its thousand after the session. */
    ck_assert_uint_le(written - (uint64_t)next, 1000);
}

static off_t size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : 0;
}

START_TEST(file_opens_while_it_grows_and_after_a_kill)
{
    g_autoptr(Run) run = await_start(start_recorder((enum way)_i, CALLS(""), OUTPUT));
    Flood *flood = flood_start(1000);

    WAIT_UNTIL(size_of(OUTPUT) > 500000);
    kill(host_pid(), SIGSTOP);
    g_autoptr(Trace) growing = trace_load_cut(OUTPUT);
    kill(host_pid(), SIGKILL);
    if (_i == THROUGH_DAEMON)
        run_wait(running_daemon());
    assert_status(run_wait(run), _i == ONE_SHOT ? 128 + SIGKILL : 1);
    flood_stop(flood);
    g_autoptr(Trace) killed = trace_load_cut(OUTPUT);
    ck_assert_int_gt(follow_calls(growing, 0), 0);
    ck_assert_int_ge(follow_calls(killed, 0), follow_calls(growing, 0));
    assert_outcome(RUN_PROBESD("--reset"), 0, "");
}

START_TEST(stop_returns_once_the_file_is_whole)
{
    g_autoptr(Run) run = await_start(
        start_recorder(THROUGH_DAEMON, CALLS("'compression': {'deflate': {}},"), OUTPUT));

    for (int number = 0; number < 50000; number++)
        make_call(number);
    CTL_OK("stop", "a");
    kill(host_pid(), SIGSTOP);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    kill(host_pid(), SIGCONT);
    ck_assert_int_eq(follow_calls(trace, 0), 50000);
    assert_status(run_wait(run), 0);
}

static bool has_call(const void *packet, size_t size, int number)
{
    uint8_t varint[16];
    const uint8_t *end = probesd_encode_varint(varint, (uint64_t)FIRST_CALL + (uint64_t)number);

    return memmem(packet, size, varint, (size_t)(end - varint)) != NULL;
}

START_TEST(stream_has_an_event_within_a_second_beside_a_stalled_one)
{
    enum {
        BACKLOG = 300000,
        LONE_CALL = 900000000,
    };
    const void *packet;
    size_t size;

    START_PLAIN_DAEMON();
    g_autoptr(Client) stalled = new_client(ROOT);
    g_autoptr(Client) client = new_client(ROOT);
    assert_ok(stalled, create_session(stalled, CALLS("'data_source_stop_timeout_ms': 100,"),
                                      PROBESD_TO_STREAM, -1));
    for (int number = 0; number < BACKLOG; number++)
        make_call(number);
    assert_ok(client, create_session(client, CALLS(""), PROBESD_TO_STREAM, -1));

    const gint64 made = g_get_monotonic_time();
    make_call(LONE_CALL);
    do
        ck_assert_int_eq(probesd_client_next_packet(client, &packet, &size, -1), 1);
    while (!has_call(packet, size, LONE_CALL));
    const double seconds = (double)(g_get_monotonic_time() - made) / G_USEC_PER_SEC;
    /* The second holds on an idle machine, which only a long run may count on. */
    ck_assert_double_lt(seconds, is_long_run() ? 1 : 5);
    if (is_long_run())
        printf("the event came after %.2f s\n", seconds);
    assert_ok(client, probesd_client_stop(client));
}

void add_field_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "field"));

    ADD_TABLE_TEST(tests, failed_setup_is_told_at_the_client, bad_setups);
    ADD_BOTH_WAYS(tests, timed_rotated_files_open_alone_with_names_and_every_event);
    ADD_BOTH_WAYS(tests, file_opens_while_it_grows_and_after_a_kill);
    tcase_add_test(tests, stop_returns_once_the_file_is_whole);
    tcase_add_test(tests, stream_has_an_event_within_a_second_beside_a_stalled_one);
}
