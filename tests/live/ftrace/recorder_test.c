/* The flight recorder and the presets, on a real kernel. */
#include "live/ftrace/machine.h"
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define STALL_US 400000

static bool knows_process_of(const Trace *trace, pid_t tid)
{
    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__ProcessTree *tree =
            ((const Pftrace__Packet *)trace->packets->pdata[i])->process_tree;

        for (size_t j = 0; tree && j < tree->n_threads; j++)
            if (tree->threads[j]->tid == tid && tree->threads[j]->tgid > 0 &&
                tree->threads[j]->name)
                return true;
    }
    return false;
}

START_TEST(a_wrapped_ring_has_its_names_symbols_and_descriptors)
{
    g_autoptr(Run) run = await_recording(START_PROBESD("-o", OUTPUT, "--ring", "1M", "-e",
                                                       "kmem/kmalloc,syscalls/sys_enter_getppid"));
    const long calls = 150000;

    for (long i = 0; i < calls; i++)
        getppid();
    g_free(kernel_read("/proc/self/stat"));
    g_autoptr(Trace) trace = finish_recording(run);
    const size_t kept = trace_count(trace, "sys_enter_getppid");
    ck_assert(kept > 0 && kept < (size_t)calls);
    ck_assert_uint_eq(trace->summary.unreadable_events, 0);
    ck_assert_str_ne(event_text(trace_nth(trace, "kmalloc", 0), "call_site"), "");
    ck_assert(knows_process_of(trace, getpid()));
}
END_TEST

/* Notes the time before each call, and returns the next number. */
static int call_on(int cpu, int first, int count, uint64_t *times)
{
    move_to_cpu(cpu);
    for (int number = first; number < first + count; number++) {
        times[number] = boot_time();
        make_call(number);
    }
    return first + count;
}

START_TEST(the_stated_window_is_whole_on_a_hot_cpu_and_a_quiet_one)
{
    enum {
        BURSTS = 40,
        BURST = 10000,
        CALLS = BURSTS * (BURST + 1),
    };
    g_autofree uint64_t *times = g_new(uint64_t, CALLS);
    /* The ring is smaller than what one reading of the kernel's buffer brings. */
    g_autoptr(Run) run = START_RECORDING(
        "--ring", "1M", "-e", CALL_EVENT, "-c",
        config_file(
            "'trigger_config': {'trigger_mode': 'STOP_TRACING', 'triggers': [{'name': 'end'}]}",
            "'event_triggers': [{'name': 'end', 'event': "
            "'sys_enter_getpgid', "
            "'filter': 'pid == 1000000'}]"));

    for (int made = 0; made < CALLS;)
        made = call_on(usable_cpu(1), call_on(usable_cpu(0), made, BURST, times), 1, times);
    getpgid(FIRST_CALL);
    g_autoptr(Trace) trace = record_to_end(g_steal_pointer(&run));
    g_autoptr(GPtrArray) window = trace_track(trace, "Snapshot");
    ck_assert_uint_eq(window->len, 2);
    const uint64_t begin = ((const struct track_event *)window->pdata[0])->time;
    ck_assert_uint_ge(((const struct track_event *)window->pdata[1])->time, times[CALLS - 1]);

    int64_t first = 0;
    int64_t kept = 0;
    while (first < CALLS && times[first] < begin)
        first++;
    FOR_EACH_EVENT (event, trace, CALL_EVENT)
        kept += call_number(event) >= first;
    ck_assert_msg(first > 0 && first < CALLS - BURST, "the window begins at call %d", (int)first);
    ck_assert_int_eq(kept, CALLS - first);
    ck_assert(knows_process_of(trace, getpid()));
}
END_TEST

START_TEST(an_event_that_passes_its_filter_stops_the_session)
{
    const char *config = config_file(
        "'trigger_config': {'trigger_mode': 'STOP_TRACING', 'triggers': [{'name': 'renamed'}]}",
        "'event_triggers': [{'name': 'renamed', 'event': 'task_rename', 'filter': 'newcomm == "
        "\\'the-sign\\''}]");
    g_autoptr(Run) run = await_recording(START_PROBESD("-o", OUTPUT, "-c", config));
    size_t signs = 0;

    prctl(PR_SET_NAME, "not-the-sign");
    g_usleep(300000);
    prctl(PR_SET_NAME, "the-sign");
    g_autoptr(Trace) trace = record_to_end(g_steal_pointer(&run));
    FOR_EACH_EVENT (event, trace, "task_rename")
        signs += strstr(event_text(event, "newcomm"), "the-sign") != NULL;
    ck_assert_uint_eq(signs, 2);
}
END_TEST

/* Keeps a runnable child off its CPU. Returns the child's pid. */
static pid_t plant_stall(void)
{
    move_to_cpu(usable_cpu(0));
    const pid_t victim = fork();
    if (victim == 0)
        for (;;)
            sched_yield();
    g_usleep(50000);
    ck_assert_int_eq(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}),
                     0);
    for (const gint64 end = g_get_monotonic_time() + STALL_US; g_get_monotonic_time() < end;)
        continue;
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    kill(victim, SIGKILL);
    waitpid(victim, NULL, 0);
    return victim;
}

static uint64_t longest_absence(const Trace *trace, pid_t pid)
{
    uint64_t left = UINT64_MAX;
    uint64_t longest = 0;

    FOR_EACH_EVENT (event, trace, "sched_switch") {
        if (trace_event_field(event, "prev_pid") && event_int(event, "prev_pid") == pid)
            left = event->time;
        if (event_int(event, "next_pid") == pid && event->time > left)
            longest = MAX(longest, event->time - left);
    }
    return longest;
}

START_TEST(the_stall_preset_saves_one_trace_that_holds_the_stall)
{
    g_autoptr(Run) run = START_PROBESD("-v", "--preset", "stall", "--threshold", "350ms", "-o",
                                       "stall", "--", "sh", "-c", ": >ready; exec sleep 1000");

    run_wait_for_file(run, "ready");
    const pid_t victim = plant_stall();
    run_stop(run, SIGTERM);
    assert_status(run, 0);
    ck_assert_str_eq(run->out, "stall-0001.pftrace\n");
    g_autoptr(Trace) trace = trace_load("stall-0001.pftrace");
    g_autoptr(GPtrArray) waits = trace_track(trace, "Slow waits");
    ck_assert_uint_gt(waits->len, 0);
    ck_assert_uint_ge(longest_absence(trace, victim), UINT64_C(350000000));
}
END_TEST

START_TEST(a_latency_trigger_that_could_not_work_is_refused)
{
    assert_refusal(RUN_PROBESD("-o", "refused", "--preset", "stall", "-P", "1"), 2,
                   "every thread on every CPU");
    assert_refusal(RUN_PROBESD("-o", "refused", "--threshold", "5ms"), 2, "needs latency_triggers");
}
END_TEST

static const char *const presets[] = {"io",    "irq",   "memory",  "pagecache",
                                      "power", "sched", "syscalls"};

START_TEST(each_preset_records_and_names_threads)
{
    g_autoptr(Trace) trace = record_to_end(
        START_PROBESD("-o", OUTPUT, "--preset", presets[_i], "--", "sh", "-c", "echo text >file"));

    ck_assert_uint_gt(trace_count(trace, "task_rename"), 0);
    ck_assert(knows_process_of(trace, getpid()));
}
END_TEST

void add_recorder_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "recorder");

    tcase_add_test(tests, a_wrapped_ring_has_its_names_symbols_and_descriptors);
    if (!is_guest() && usable_cpu_count() > 1)
        tcase_add_test(tests, the_stated_window_is_whole_on_a_hot_cpu_and_a_quiet_one);
    tcase_add_test(tests, an_event_that_passes_its_filter_stops_the_session);
    tcase_add_test(tests, the_stall_preset_saves_one_trace_that_holds_the_stall);
    tcase_add_test(tests, a_latency_trigger_that_could_not_work_is_refused);
    ADD_TABLE_TEST(tests, each_preset_records_and_names_threads, presets);
}
