/* Whatever is lost is counted: kept plus reported equals written. */
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define TINY_BUFFER ONLY_MARKERS ", 'buffer_size_kb': 8"

enum {
    LARGE_MARK = 1000,
    MILLION = 1000000,
    RIVALS_FOR_EACH_CPU = 4,
    PAUSE_US = 2000000,
};

static void write_marks(uint64_t count, int size)
{
    const int marker = marker_open(MARKER);
    const int cpu = usable_cpu(0);

    move_to_cpu(cpu);
    for (uint64_t number = 0; number < count; number++)
        write_mark(marker, cpu, number, size);
    close(marker);
}

START_TEST(a_tiny_buffer_balances)
{
    const uint64_t each = is_guest() ? many_marks() : MILLION / usable_cpu_count();
    g_autofree char *count = g_strdup_printf("%" PRIu64, each);
    g_autoptr(Run) run = RUN_PROBESD("-o", OUTPUT, "-c", config_file("", TINY_BUFFER), "--",
                                     load_program(), "marks", count, (MARKER));

    assert_status(run, 0);
    assert_balance(run, each * usable_cpu_count());
}

static const struct {
    const char *session_keys;
    int status;
} verdicts[] = {{"", 0}, {"'fail_on_loss': true", 3}};

START_TEST(a_paused_reader_balances)
{
    g_autoptr(Run) run = START_RECORDING("-c", config_file(verdicts[_i].session_keys, TINY_BUFFER));

    pause_program(run);
    write_marks(many_marks(), 0);
    kill(run->pid, SIGCONT);
    assert_status(run_stop(run, SIGINT), verdicts[_i].status);
    ck_assert_uint_gt(assert_balance(run, many_marks()), 0);
    assert_contains(run->err, "kernel buffer");
}

/* Together the loads make more switches than the default buffers hold. */
START_TEST(oversubscribed_cpus_lose_nothing_by_default)
{
    g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(Run) run = START_RECORDING("--fail-on-loss");

    for (int i = 0; i < RIVALS_FOR_EACH_CPU; i++)
        g_ptr_array_add(rivals, run_start(&(struct run_setup){.program = load_program()},
                                          ARGUMENTS("sched", "25000")));
    for (guint i = 0; i < rivals->len; i++) {
        const Run *rival = run_wait(rivals->pdata[i]);

        assert_status(rival, 0);
    }
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_ge(trace_count(trace, "sched_switch"),
                      (size_t)RIVALS_FOR_EACH_CPU * 25000 * usable_cpu_count());
}

START_TEST(a_pause_of_two_seconds_leaves_a_marked_gap)
{
    g_autoptr(Run) run = START_RECORDING("-b", "1M");

    pause_program(run);
    const uint64_t paused = boot_time();
    g_autoptr(Run) load = RUN_PROGRAM(load_program(), "sched", "20000");
    assert_status(load, 0);
    g_usleep((gulong)(PAUSE_US - MIN((boot_time() - paused) / 1000, PAUSE_US)));
    const uint64_t resumed = boot_time();
    kill(run->pid, SIGCONT);
    assert_status(run_stop(run, SIGINT), 0);

    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_ge(trace->losses->len, usable_cpu_count());
    ck_assert_uint_ge(trace->bundles_after_loss, usable_cpu_count());
    const struct trace_loss *first = trace->losses->pdata[0];
    ck_assert_str_eq(first->stage, "kernel buffer");
    ck_assert(first->cpu >= 0 && first->time > paused && first->time < resumed);
}

/* A buffer that refuses new events sets no flag in its pages. */
START_TEST(events_that_a_full_buffer_drops_are_counted)
{
    const int written = 10000;
    g_autofree char *filter = g_strdup_printf("'event_filters': [{'event': '" CALL_EVENT
                                              "', 'filter': 'common_pid == %d'}],"
                                              "'ftrace_events': ['" CALL_EVENT "'],"
                                              "'tracefs_options': [{'name': 'overwrite',"
                                              "'state': 'STATE_DISABLED'}]",
                                              getpid());
    g_autoptr(Run) run =
        START_RECORDING("--fail-on-loss", "-b", "8", "-c", config_file("", filter));

    pause_program(run);
    for (int number = 0; number < written; number++)
        make_call(number);
    kill(run->pid, SIGCONT);
    assert_status(run_stop(run, SIGINT), 3);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace_count(trace, CALL_EVENT) + trace_lost(trace, "kernel buffer"),
                      (uint64_t)written);
}

START_TEST(a_slow_pipe_balances)
{
    /* More than probesd holds in memory. */
    const uint64_t written = 100000;

    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    g_autoptr(Run) run = START_PROBESD("-o", "pipe", "-c",
                                       config_file("'data_source_stop_timeout_ms': 120000",
                                                   ONLY_MARKERS ", 'buffer_size_kb': 4096"),
                                       "--", "sh", "-c", ": >ready; exec sleep 1000");
    const int pipe = open("pipe", O_RDONLY | O_CLOEXEC);

    run_wait_for_file(run, "ready");
    write_marks(written, LARGE_MARK);
    kill(run->pid, SIGINT);

    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[65536];
    for (ssize_t size; (size = read(pipe, block, sizeof block)) > 0;)
        g_string_append_len(bytes, block, size);
    close(pipe);
    write_bytes(OUTPUT, bytes->str, bytes->len);
    assert_status(run_wait(run), 0);
    ck_assert_uint_gt(assert_balance(run, written), 0);
}

START_TEST(a_pipe_that_nobody_reads_does_not_hold_up_the_end)
{
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    g_autoptr(Run) run = START_PROBESD(
        "-o", "pipe", "-c", config_file("'data_source_stop_timeout_ms': 200", ONLY_MARKERS), "--",
        "sh", "-c", ": >ready; exec sleep 1000");
    const int pipe = open("pipe", O_RDONLY | O_CLOEXEC);

    run_wait_for_file(run, "ready");
    write_marks(5000, LARGE_MARK);
    assert_status(run_stop(run, SIGINT), 1);
    assert_contains(run->err, "stopped taking data");
    close(pipe);
}

void add_loss_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "loss");

    tcase_add_test(tests, events_that_a_full_buffer_drops_are_counted);
    if (!is_guest()) {
        tcase_add_test(tests, oversubscribed_cpus_lose_nothing_by_default);
        tcase_add_test(tests, a_pause_of_two_seconds_leaves_a_marked_gap);
    }
    if (!has_markers_or_skip("losing markers"))
        return;
    tcase_add_test(tests, a_tiny_buffer_balances);
    ADD_TABLE_TEST(tests, a_paused_reader_balances, verdicts);
    tcase_add_test(tests, a_slow_pipe_balances);
    tcase_add_test(tests, a_pipe_that_nobody_reads_does_not_hold_up_the_end);
}
