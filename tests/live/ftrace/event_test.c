/* Choosing events, and what a recording holds beside them. */
#include "live/ftrace/in_process.h"
#include "live/ftrace/suite.h"

#include <fcntl.h>
#include <probesd/topics.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

START_TEST(scheduling_is_recorded_without_loss)
{
    const size_t rounds = is_guest() ? 3000 : 100000;
    g_autofree char *text = g_strdup_printf("%zu", rounds);
    g_autoptr(Trace) trace =
        RECORD("-e", "sched/*", "--fail-on-loss", "--", load_program(), "sched", text);
    size_t switches = 0;

    FOR_EACH_EVENT (event, trace, "sched_switch")
        switches += strcmp(trace_event_field(event, "next_comm")->text, "load") == 0;
    /* Both ends of a pipe are on one CPU, so a round takes two switches. */
    ck_assert_uint_ge(switches, 2 * (rounds - 1) * usable_cpu_count());
    ck_assert_uint_gt(trace_count(trace, "sched_waking"), 0);
}

START_TEST(the_default_session_records_scheduling)
{
    g_autoptr(Trace) trace = RECORD("--", load_program(), "sched", "10");

    ck_assert_uint_gt(trace_count(trace, "sched_switch"), 0);
}

static const int ending_signals[] = {SIGINT, SIGTERM};

START_TEST(a_signal_ends_it_with_the_last_event)
{
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    make_call(1);
    assert_status(run_stop(run, ending_signals[_i]), 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    assert_calls(trace, "1");
}

START_TEST(a_misspelt_event_is_refused_unless_optional)
{
    assert_refused(2, "did you mean \"sched/sched_switch\"", "-e", "sched/sched_swich");

    g_autoptr(Run) run = START_RECORDING("--optional", ("sched/sched_swich," CALL_EVENT));
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1");
}

START_TEST(events_are_listed_by_glob)
{
    g_autoptr(Run) run = RUN_PROBESD("--list-events", "sched/*_switch");

    assert_status(run, 0);
    ck_assert_str_eq(run->out, "sched/sched_switch\n");
}

START_TEST(atrace_categories_stand_for_events)
{
    g_autoptr(Trace) trace = RECORD("-a", "sched,irq,freq,idle,disk", "--", "sleep", "0.1");

    ck_assert_uint_gt(trace_count(trace, "sched_switch"), 0);
    ck_assert_uint_gt(trace_count(trace, "sched_process_exit"), 0);
    ck_assert_uint_gt(trace_count(trace, "softirq_entry"), 0);
    ck_assert_uint_eq(trace_count(trace, "sched_process_fork"), 0);
    assert_refused(2, "stands for no kernel events", "-a", "gfx");
}

START_TEST(system_calls_are_chosen_by_name)
{
    g_autoptr(Run) run = START_RECORDING("-s", "sys_fchdir", "-s", "getpp*");
    g_autoptr(GString) seen = g_string_new(NULL);

    make_call(1);
    syscall(SYS_getuid);
    syscall(SYS_getppid);
    g_autoptr(Trace) trace = finish_recording(run);
    FOR_EACH_EVENT (event, trace, NULL)
        if (event->pid == getpid() && g_str_has_prefix(event->name, "sys_"))
            g_string_append_printf(seen, "%s %d ", event->name, (int)event_int(event, "id"));
    g_autofree char *expected =
        g_strdup_printf("sys_enter %d sys_exit %d sys_enter %d sys_exit %d ", SYS_fchdir,
                        SYS_fchdir, SYS_getppid, SYS_getppid);
    ck_assert_str_eq(seen->str, expected);
    assert_refused(2, "did you mean \"fchdir\"", "-s", "fchdri");
}

static uint64_t events_read_at(const Trace *trace, uint32_t phase)
{
    const Pftrace__FtraceStats *found = NULL;
    uint64_t events = 0;

    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];

        if (packet->ftrace_stats && packet->ftrace_stats->phase == phase)
            found = packet->ftrace_stats;
    }
    ck_assert_ptr_nonnull(found);
    ck_assert_uint_eq(found->n_cpu_stats, (size_t)sysconf(_SC_NPROCESSORS_ONLN));
    for (size_t i = 0; i < found->n_cpu_stats; i++)
        events += found->cpu_stats[i]->read_events;
    return events;
}

START_TEST(each_cpu_has_statistics_at_both_ends)
{
    struct recorder *recorder = recorder_start("", "'ftrace_events': ['" CALL_EVENT "']");

    for (int number = 0; number < 100; number++)
        make_call(number);
    recorder_flush(recorder);
    g_autoptr(Trace) trace = recorder_stop(recorder);
    ck_assert_uint_ge(events_read_at(trace, 2), events_read_at(trace, 1) + 100);
    recorder_free(recorder);
}

/* Perfetto rejects readings of a machine-wide clock that arrive out of order, as those of several
 * readers would. */
static void assert_clock_without_readings(const Pftrace__Packet *packet, void *data G_GNUC_UNUSED)
{
    const Pftrace__Bundle *bundle = packet->ftrace_events;

    ck_assert(!bundle || (bundle->has_ftrace_clock && !bundle->has_ftrace_timestamp));
}

START_TEST(the_raw_clock_stamps_events)
{
    struct timespec before;
    struct timespec after;
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT, "-f", "fd == 1000001", "-c",
                                         config_file("", "'use_monotonic_raw_clock': true"));

    clock_gettime(CLOCK_MONOTONIC_RAW, &before);
    make_call(1);
    clock_gettime(CLOCK_MONOTONIC_RAW, &after);
    run_stop(run, SIGINT);
    ck_assert(trace_read(OUTPUT, &(struct trace_visitor){.packet = assert_clock_without_readings},
                         &(struct trace_summary){0}, NULL));
    g_autoptr(Trace) trace = finish_recording(run);
    const int64_t time = (int64_t)trace_nth(trace, CALL_EVENT, 0)->time;
    ck_assert_int_ge(time, before.tv_sec * INT64_C(1000000000) + before.tv_nsec);
    ck_assert_int_le(time, after.tv_sec * INT64_C(1000000000) + after.tv_nsec);
}

/* What the listening plugin waits for, and whether it came. */
static struct {
    int32_t thread;
    struct probesd_inode file;
    bool has_thread;
    bool has_file;
} awaited;

static bool holds(const void *array, size_t size, const void *item, size_t item_size)
{
    for (size_t at = 0; at + item_size <= size; at += item_size)
        if (memcmp((const char *)array + at, item, item_size) == 0)
            return true;
    return false;
}

static void hear_threads(struct probesd_source *source G_GNUC_UNUSED, void *state G_GNUC_UNUSED,
                         const void *message, size_t size)
{
    awaited.has_thread |= holds(message, size, &awaited.thread, sizeof awaited.thread);
}

static void hear_files(struct probesd_source *source G_GNUC_UNUSED, void *state G_GNUC_UNUSED,
                       const void *message, size_t size)
{
    awaited.has_file |= holds(message, size, &awaited.file, sizeof awaited.file);
}

static int subscribe(struct probesd_source *source, void *state G_GNUC_UNUSED)
{
    source->host->subscribe(source, PROBESD_TOPIC_THREADS, hear_threads);
    source->host->subscribe(source, PROBESD_TOPIC_INODES, hear_files);
    return 0;
}

static int start_listening(struct probesd_source *source G_GNUC_UNUSED, void *state G_GNUC_UNUSED)
{
    return 0;
}

START_TEST(threads_and_files_are_published)
{
    struct stat status;

    recorder_add_plugin(&(struct probesd_plugin){
        .name = "test.listener", .check = subscribe, .start = start_listening});
    struct recorder *recorder = recorder_start_json(
        "{\"data_sources\": [{\"config\": {\"name\": \"test.listener\"}}, "
        "{\"config\": {\"name\": \"linux.ftrace\", \"ftrace_config\": {\"ftrace_events\": "
        "[\"" CALL_EVENT "\", \"filelock/posix_lock_inode\"]}}}]}");
    const int file = open("/run/locked", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    ck_assert_int_eq(fstat(file, &status), 0);
    awaited.file = (struct probesd_inode){status.st_dev, status.st_ino};
    ck_assert_int_eq(lockf(file, F_LOCK, 0), 0);
    awaited.thread = make_call_in_child(1);
    trace_free(recorder_stop(recorder));
    ck_assert(awaited.has_thread);
    ck_assert(awaited.has_file);
    recorder_free(recorder);
}

void add_event_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "events");

    tcase_add_test(tests, scheduling_is_recorded_without_loss);
    tcase_add_test(tests, the_default_session_records_scheduling);
    ADD_TABLE_TEST(tests, a_signal_ends_it_with_the_last_event, ending_signals);
    tcase_add_test(tests, a_misspelt_event_is_refused_unless_optional);
    tcase_add_test(tests, events_are_listed_by_glob);
    tcase_add_test(tests, atrace_categories_stand_for_events);
    tcase_add_test(tests, system_calls_are_chosen_by_name);
    tcase_add_test(tests, each_cpu_has_statistics_at_both_ends);
    tcase_add_test(tests, the_raw_clock_stamps_events);
    tcase_add_test(tests, threads_and_files_are_published);
}
