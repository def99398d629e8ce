/* A pipe that closes, blocks or crawls under a flood of events. */
#include "live/faults/faults.h"

#include "live/ftrace/marks.h"

#include <inttypes.h>

#define PIPE "pipe"

enum {
    /* Past the time for which a reader waits for the output. */
    SHORT_BLOCK_MS = 2500,
    LONG_BLOCK_MS = 60000,
    /* All of a session's chunks come to less. */
    GROWTH_KB = 8 * 1024,
    GROWTH_KB_PER_CPU = 1024,
    /* Only tells an end from a hang. */
    PROMPT_SECONDS = 30,
};

static Run *start_into_pipe(enum way way, const char *config, int *pipe)
{
    ck_assert_int_eq(mkfifo(PIPE, 0600), 0);
    Run *run = start_recorder(way, config, PIPE);
    *pipe = open(PIPE, O_RDONLY | O_CLOEXEC);
    ck_assert_int_ge(*pipe, 0);
    return await_start(run);
}

/* Reads `size` bytes, or to the end, and appends them to OUTPUT. */
static void drain(int pipe, size_t size, gulong pause_us)
{
    const int file = open(OUTPUT, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char block[65536];

    for (ssize_t got; size && (got = read(pipe, block, MIN(size, sizeof block))) > 0;) {
        ck_assert_int_eq(write(file, block, (size_t)got), got);
        size -= (size_t)got;
        g_usleep(pause_us);
    }
    close(file);
}

static uint64_t flood_blocked_output(gulong milliseconds)
{
    const int64_t before_kb = process_figure(host_pid(), "VmRSS:");
    Flood *flood = flood_start(0);

    g_usleep(milliseconds * 1000);
    const uint64_t written = flood_stop(flood);
    const int64_t growth_kb = process_figure(host_pid(), "VmHWM:") - before_kb;
    if (is_long_run())
        printf("blocked for %lu s: %" PRIu64 " events, memory grew by %" PRId64 " KiB\n",
               milliseconds / 1000, written, growth_kb);
    if (!IS_SANITIZED)
        ck_assert_int_le(growth_kb, GROWTH_KB + GROWTH_KB_PER_CPU * (int64_t)usable_cpu_count());
    return written;
}

static void assert_balance_by_stage(const Run *run, uint64_t written, const char *lossy_stage)
{
    static const char *const stages[] = {"kernel buffer", "output buffer"};
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    uint64_t accounted = trace_count(trace, CALL_EVENT);

    assert_status(run, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        g_autofree char *told =
            g_strconcat("lost ([0-9]+) events on CPU [0-9]+: ", stages[i], NULL);

        ck_assert_uint_eq(sum_matches(run->err, told), trace_lost(trace, stages[i]));
        accounted += trace_lost(trace, stages[i]);
    }
    ck_assert_uint_gt(trace_lost(trace, lossy_stage), 0);
    ck_assert_uint_eq(accounted, written);
}

START_TEST(closed_pipe_ends_the_session)
{
    int pipe;
    g_autoptr(Run) run = start_into_pipe((enum way)_i, CALLS(""), &pipe);
    Flood *flood = flood_start(1000);

    drain(pipe, 600000, 0);
    close(pipe);
    run_wait(run);
    flood_stop(flood);
    assert_status(run, 1);
    assert_contains(run->err, "Broken pipe");
    assert_contains(run->err, "the rest is lost");
    g_autoptr(Trace) trace = trace_load_cut(OUTPUT);
    ck_assert_int_gt(follow_calls(trace, 0), 0);
}

START_TEST(blocked_and_then_slow_pipe_balances_by_stage)
{
    int pipe;
    g_autoptr(Run) run = start_into_pipe(
        (enum way)_i, CALLS("'fail_on_loss': true, 'data_source_stop_timeout_ms': 120000,"), &pipe);
    const uint64_t written =
        flood_blocked_output(is_long_run() && _i == ONE_SHOT ? LONG_BLOCK_MS : SHORT_BLOCK_MS);

    kill(run->pid, SIGINT);
    drain(pipe, SIZE_MAX, 2000);
    assert_balance_by_stage(run_wait(run), written, "output buffer");
}

START_TEST(blocked_pipe_does_not_hold_up_a_stop)
{
    int pipe;
    g_autoptr(Run) run = start_into_pipe(
        (enum way)_i, is_long_run() ? CALLS("") : CALLS("'data_source_stop_timeout_ms': 200,"),
        &pipe);

    flood_blocked_output(is_long_run() && _i == THROUGH_DAEMON ? LONG_BLOCK_MS : 300);
    const gint64 asked = g_get_monotonic_time();
    assert_status(run_stop(run, SIGINT), 1);
    const double seconds = (double)(g_get_monotonic_time() - asked) / G_USEC_PER_SEC;
    if (is_long_run())
        printf("the stop took %.2f s\n", seconds);
    ck_assert_double_lt(seconds, PROMPT_SECONDS);
    assert_contains(run->err, "the output has stopped taking data");
    assert_contains(run->err, "the rest is lost");
    drain(pipe, SIZE_MAX, 0);
    trace_free(trace_load_cut(OUTPUT));
}

static void note_lost(void *lost, const struct probesd_session_info *session)
{
    *(uint64_t *)lost = session->events_lost;
}

/* What is written on the event loop cannot wait for the output. */
START_TEST(polled_source_loses_to_a_blocked_pipe_and_says_so)
{
    static const char config[] = HELLO("'flush_period_ms': 1, 'flush_timeout_ms': 1,");
    int pipe;

    START_PLAIN_DAEMON();
    g_autoptr(Run) run = start_into_pipe(THROUGH_DAEMON, config, &pipe);
    g_autoptr(Client) watcher = new_client(ROOT);
    const int filler = open(PIPE, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    uint64_t lost = 0;

    /* With empty packets. */
    while (write(filler, "\n\0", 2) == 2)
        continue;
    close(filler);
    assert_ok(watcher, probesd_client_attach(watcher, "a"));
    WAIT_UNTIL(probesd_client_describe(watcher, note_lost, &lost) == 0 && lost);
    drain(pipe, 70000, 0);
    kill(run->pid, SIGINT);
    drain(pipe, SIZE_MAX, 0);
    assert_status(run_wait(run), 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_ge(trace_lost(trace, "output buffer"), lost);
    ck_assert_uint_eq(sum_matches(run->err, "example.hello: lost ([0-9]+) events: output buffer"),
                      trace_lost(trace, "output buffer"));
}

void add_pipe_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "pipe"));

    ADD_BOTH_WAYS(tests, closed_pipe_ends_the_session);
    ADD_BOTH_WAYS(tests, blocked_and_then_slow_pipe_balances_by_stage);
    tcase_add_test(tests, polled_source_loses_to_a_blocked_pipe_and_says_so);
    ADD_BOTH_WAYS(with_daemon(add_live_case(suite, "stop")), blocked_pipe_does_not_hold_up_a_stop);
}
