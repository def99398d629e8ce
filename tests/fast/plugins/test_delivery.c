/* Rings, snapshots, triggers, rotation and compression, which work alike for any source. */
#include "fast/plugins/plugin_test.h"

#include <signal.h>
#include <sys/stat.h>

#define COUNT 400000

struct run_of_numbers {
    int64_t first;
    int64_t end;
};

static Run *start_flood(const char *session_keys, const char *source_keys)
{
    g_autofree char *source = source_path("tests/fast/plugins/flood.c");

    build_plugin("flood", source, NULL);
    write_session("{%s, 'data_sources': [{'config': {'name': 'test.flood' %s}}]}", session_keys,
                  source_keys);
    return START_PROBESD("--plugin-dir", ".", "-c", "session.json", "-o", OUTPUT);
}

/* Fails the test unless the file opens alone and its numbers have no gap. */
static struct run_of_numbers numbers_in(const char *path)
{
    g_autoptr(Trace) trace = trace_load(path);
    g_autoptr(GPtrArray) samples = trace_track(trace, "flood");
    const int64_t first =
        samples->len ? ((const struct track_event *)samples->pdata[0])->value : -1;
    size_t system_infos = 0;
    guint in_order = 0;

    while (in_order < samples->len &&
           ((const struct track_event *)samples->pdata[in_order])->value == first + in_order)
        in_order++;
    ck_assert_uint_eq(in_order, samples->len);
    FOR_EACH_PACKET (packet, trace, system_info)
        system_infos++;
    ck_assert_uint_gt(system_infos, 0);
    return (struct run_of_numbers){first, first + samples->len};
}

static int64_t size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : -1;
}

static const char *const codecs[] = {
    "'compression': {'zstd': {}}", "'compression': {'deflate': {}}", "'compression_type': 1",
    "'compression': {'zstd': {'level': 3}}, 'buffers': [{'size_kb': 65536}]"};

START_TEST(a_compressed_trace_is_whole_and_smaller)
{
    g_autoptr(Run) run = run_wait(start_flood(codecs[_i], ""));

    assert_status(run, 0);
    const struct run_of_numbers numbers = numbers_in(OUTPUT);
    ck_assert(numbers.first == 0 && numbers.end == COUNT);
    ck_assert_int_lt(size_of(OUTPUT), (int64_t)COUNT * 12);
}
END_TEST

START_TEST(a_ring_keeps_the_newest_and_states_what_is_whole)
{
    g_autoptr(Run) run =
        run_wait(start_flood("'buffers': [{'size_kb': 1024}], 'fail_on_loss': true", ""));

    assert_status(run, 0);
    const struct run_of_numbers numbers = numbers_in(OUTPUT);
    ck_assert(numbers.first > 0 && numbers.end == COUNT);
    ck_assert(size_of(OUTPUT) > 1 << 19 && size_of(OUTPUT) <= 1 << 20);

    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(GPtrArray) window = trace_track(trace, "Snapshot");
    g_autoptr(GPtrArray) samples = trace_track(trace, "flood");
    ck_assert_uint_eq(window->len, 2);
    ck_assert_uint_ge(((const struct track_event *)window->pdata[0])->time,
                      ((const struct track_event *)samples->pdata[0])->time);
    ck_assert_uint_ge(((const struct track_event *)window->pdata[1])->time,
                      ((const struct track_event *)samples->pdata[samples->len - 1])->time);
}
END_TEST

START_TEST(a_ring_that_keeps_nothing_says_so)
{
    g_autoptr(Run) run = run_wait(start_flood("'buffers': [{'size_kb': 1}]", ""));

    assert_status(run, 0);
    assert_contains(run->err, "the ring is too small");
}
END_TEST

START_TEST(a_discard_buffer_keeps_the_oldest_and_admits_the_loss)
{
    g_autoptr(Run) run = run_wait(start_flood(
        "'buffers': [{'size_kb': 1024, 'fill_policy': 'DISCARD'}], 'fail_on_loss': true", ""));

    assert_status(run, 3);
    assert_contains(run->err, "full DISCARD buffer");
    const struct run_of_numbers numbers = numbers_in(OUTPUT);
    ck_assert(numbers.first == 0 && numbers.end < COUNT);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace->losses->len, 1);
    ck_assert_int_eq((int64_t)trace_lost(trace, "full DISCARD buffer"), COUNT - numbers.end);
}
END_TEST

START_TEST(a_source_goes_to_its_target_buffer)
{
    g_autoptr(Run) run =
        run_wait(start_flood("'buffers': [{'size_kb': 64}, {'size_kb': 65536, 'name': 'big'}]",
                             ", 'target_buffer_name': 'big'"));

    assert_status(run, 0);
    ck_assert_int_eq(numbers_in(OUTPUT).first, 0);
}
END_TEST

START_TEST(a_size_limit_is_never_passed)
{
    g_autoptr(Run) run =
        run_wait(start_flood("'max_file_size_bytes': 1000000", ", 'finishes': false"));

    assert_contains(run->err, "max_file_size_bytes");
    ck_assert(size_of(OUTPUT) > 500000 && size_of(OUTPUT) <= 1000000);
    ck_assert_int_eq(numbers_in(OUTPUT).first, 0);
}
END_TEST

START_TEST(rotated_files_keep_their_size_and_join_without_gap_or_repeat)
{
    int64_t next = 0;
    int number = 2;

    write_file("out-0001.pftrace", "somebody's");
    g_autoptr(Run) run =
        run_wait(start_flood("'rotate_size_bytes': 1000000", ", 'count': 1500000"));
    assert_status(run, 0);
    for (;; number++) {
        g_autofree char *path = g_strdup_printf("out-%04d.pftrace", number);

        if (size_of(path) < 0)
            break;
        const struct run_of_numbers numbers = numbers_in(path);
        ck_assert(numbers.first == next || numbers.first < 0);
        next = MAX(next, numbers.end);
        ck_assert_int_le(size_of(path), 1100000);
        ck_assert(size_of(path) >= 900000 || next == 1500000);
    }
    ck_assert(number > 4 && next == 1500000);
    ck_assert(size_of("out-0001.pftrace") == 10 && size_of(OUTPUT) < 0);
}
END_TEST

START_TEST(a_disk_cap_removes_only_the_sessions_oldest_files)
{
    write_file("out-0001.pftrace", "somebody's");
    g_autoptr(Run) run = start_flood("'rotate_period_ms': 10, 'max_total_size_bytes': 2000",
                                     ", 'count': 1, 'finishes': false");
    run_wait_for_message(run, "done");
    while (size_of("out-0002.pftrace") >= 0)
        g_usleep(2000);
    run_stop(run, SIGTERM);
    assert_status(run, 0);
    g_autoptr(Run) total = RUN_PROGRAM("sh", "-c", "cat out-*.pftrace | wc -c");
    ck_assert_int_le(strtol(total->out, NULL, 10), 2000 + 10);
    ck_assert_int_eq(size_of("out-0001.pftrace"), 10);
}
END_TEST

static const char *const capped[] = {"'rotate_size_bytes': 200000", "'rotate_size_bytes': 1000000",
                                     "'rotate_size_bytes': 4000000", "'rotate_period_ms': 60000"};

START_TEST(a_disk_cap_is_nearly_filled)
{
    g_autofree char *keys = g_strconcat("'max_total_size_bytes': 6000000, ", capped[_i], NULL);
    g_autoptr(Run) run = run_wait(start_flood(keys, ", 'count': 700000"));
    g_autoptr(Run) total = RUN_PROGRAM("sh", "-c", "cat out-*.pftrace | wc -c");

    assert_status(run, 0);
    ck_assert_int_ge(strtol(total->out, NULL, 10), 5400000);
    ck_assert_int_le(strtol(total->out, NULL, 10), 6600000);
}
END_TEST

START_TEST(sigusr1_saves_a_copy_of_a_ring_that_goes_on)
{
    g_autoptr(Run) run = start_flood("'buffers': [{'size_kb': 1024}]", ", 'finishes': false");

    run_wait_for_message(run, "done");
    kill(run->pid, SIGUSR1);
    run_wait_for_file(run, "out-0001.pftrace");
    ck_assert_int_eq(numbers_in("out-0001.pftrace").end, COUNT);
    run_stop(run, SIGTERM);
    assert_status(run, 0);
    ck_assert_int_eq(numbers_in(OUTPUT).end, COUNT);
}
END_TEST

#define TRIGGER(mode, keys, trigger_keys)                                                    \
    "'trigger_config': {'trigger_mode': '" mode "', 'triggers': [{'name': 'go'" trigger_keys \
    "}]" keys "}"

START_TEST(snapshot_triggers_rearm_up_to_their_cap)
{
    g_autoptr(Run) run = start_flood(
        "'buffers': [{'size_kb': 1024}], " TRIGGER("CLONE_SNAPSHOT", ", 'max_snapshots': 2", ""),
        ", 'finishes': false");

    run_wait_for_message(run, "done");
    kill(run->pid, SIGUSR1);
    run_wait_for_file(run, "out-0001.pftrace");
    kill(run->pid, SIGUSR1);
    run_wait(run);
    assert_status(run, 0);
    ck_assert_str_eq(run->out, "out-0001.pftrace\nout-0002.pftrace\n");
    ck_assert(numbers_in("out-0002.pftrace").end == COUNT && size_of(OUTPUT) < 0);
}
END_TEST

static const char *const ignoring[] = {
    TRIGGER("CLONE_SNAPSHOT", ", 'rearm_ms': 3600000", ""),
    TRIGGER("CLONE_SNAPSHOT", "", ", 'max_per_24_h': 1"),
};

START_TEST(a_trigger_that_is_not_armed_is_ignored)
{
    g_autofree char *keys = g_strconcat("'buffers': [{'size_kb': 1024}], ", ignoring[_i], NULL);
    g_autoptr(Run) run = start_flood(keys, ", 'count': 1, 'finishes': false");

    run_wait_for_message(run, "done");
    kill(run->pid, SIGUSR1);
    run_wait_for_file(run, "out-0001.pftrace");
    kill(run->pid, SIGUSR1);
    run_stop(run, SIGTERM);
    ck_assert_str_eq(run->out, "out-0001.pftrace\n");
}
END_TEST

START_TEST(a_snapshot_that_is_due_is_taken_at_the_end_with_only_the_time_before)
{
    g_autoptr(Run) run =
        start_flood("'buffers': [{'size_kb': 65536}], " TRIGGER(
                        "CLONE_SNAPSHOT", "", ", 'stop_delay_ms': 3600000, 'before_ms': 1"),
                    ", 'finishes': false");

    run_wait_for_message(run, "done");
    g_usleep(5000);
    kill(run->pid, SIGUSR1);
    run_stop(run, SIGTERM);
    assert_status(run, 0);
    ck_assert_int_eq(numbers_in("out-0001.pftrace").first, -1);
}
END_TEST

START_TEST(a_start_trigger_holds_the_sources_back)
{
    g_autoptr(Run) run = start_flood(TRIGGER("START_TRACING", "", ""), "");
    uint64_t fired = 0;

    run_wait_for_file(run, OUTPUT);
    const uint64_t before = (uint64_t)g_get_monotonic_time() * 1000;
    kill(run->pid, SIGUSR1);
    run_wait(run);
    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(GPtrArray) samples = trace_track(trace, "flood");
    FOR_EACH_PACKET (packet, trace, trigger)
        fired++;
    ck_assert(fired == 1 && samples->len == COUNT &&
              ((const struct track_event *)samples->pdata[0])->time >= before);
}
END_TEST

START_TEST(a_stop_trigger_ends_the_session_and_so_does_its_timeout)
{
    g_autoptr(Run) run = start_flood(_i ? TRIGGER("STOP_TRACING", ", 'trigger_timeout_ms': 200", "")
                                        : TRIGGER("STOP_TRACING", "", ", 'stop_delay_ms': 10"),
                                     ", 'count': 1, 'finishes': false");

    run_wait_for_message(run, "done");
    if (!_i)
        kill(run->pid, SIGUSR1);
    run_wait(run);
    assert_status(run, 0);
    ck_assert_int_eq(strstr(run->err, "no trigger fired") != NULL, _i);
    ck_assert_int_eq(numbers_in(OUTPUT).end, 1);
}
END_TEST

static const struct {
    const char *keys;
    const char *source_keys;
    const char *reason;
} contradictions[] = {
    {TRIGGER("CLONE_SNAPSHOT", "", ""), "", "needs buffers"},
    {"'buffers': [{'size_kb': 64}], 'rotate_period_ms': 5", "", "for a session that streams"},
    {"'buffers': [{'size_kb': 64}]", ", 'target_buffer': 1", "not among the buffers"},
    {"'max_total_size_bytes': 5", "", "needs snapshot triggers, or rotation"},
    {"'compression': {'zsdt': {}}", "", "did you mean \"zstd\""},
};

START_TEST(a_contradiction_is_refused)
{
    g_autoptr(Run) run =
        run_wait(start_flood(contradictions[_i].keys, contradictions[_i].source_keys));

    assert_status(run, 2);
    assert_contains(run->err, contradictions[_i].reason);
}
END_TEST

void add_delivery_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "delivery");

    ADD_TABLE_TEST(tests, a_compressed_trace_is_whole_and_smaller, codecs);
    tcase_add_test(tests, a_ring_keeps_the_newest_and_states_what_is_whole);
    tcase_add_test(tests, a_ring_that_keeps_nothing_says_so);
    tcase_add_test(tests, a_discard_buffer_keeps_the_oldest_and_admits_the_loss);
    tcase_add_test(tests, a_source_goes_to_its_target_buffer);
    tcase_add_test(tests, a_size_limit_is_never_passed);
    tcase_add_test(tests, rotated_files_keep_their_size_and_join_without_gap_or_repeat);
    tcase_add_test(tests, a_disk_cap_removes_only_the_sessions_oldest_files);
    ADD_TABLE_TEST(tests, a_disk_cap_is_nearly_filled, capped);
    tcase_add_test(tests, sigusr1_saves_a_copy_of_a_ring_that_goes_on);
    tcase_add_test(tests, snapshot_triggers_rearm_up_to_their_cap);
    ADD_TABLE_TEST(tests, a_trigger_that_is_not_armed_is_ignored, ignoring);
    tcase_add_test(tests, a_snapshot_that_is_due_is_taken_at_the_end_with_only_the_time_before);
    tcase_add_test(tests, a_start_trigger_holds_the_sources_back);
    tcase_add_loop_test(tests, a_stop_trigger_ends_the_session_and_so_does_its_timeout, 0, 2);
    ADD_TABLE_TEST(tests, a_contradiction_is_refused, contradictions);
}
