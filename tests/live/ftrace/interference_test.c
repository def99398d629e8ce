/* Another program meddles with a session's instance. No loss that follows is silent. */
#include "live/ftrace/in_process.h"
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define STAGE "outside interference"
#define SWITCH_OF_CALLS "events/" CALL_EVENT "/enable"

static char *own_instance(void)
{
    g_autoptr(GPtrArray) names = directory_list(AT_FDCWD, TRACEFS "/instances");

    ck_assert_uint_eq(count_own_instances(), 1);
    while (!g_str_has_prefix(names->pdata[0], "probesd_"))
        g_ptr_array_remove_index(names, 0);
    return g_build_filename(TRACEFS "/instances", names->pdata[0], NULL);
}

static void meddle(const char *file, const char *value)
{
    g_autofree char *instance = own_instance();
    g_autofree char *path = g_build_filename(instance, file, NULL);

    kernel_write(path, value);
}

static Trace *assert_reported(Run *run, int status, const char *cause)
{
    assert_status(run, status);
    assert_contains(run->err, cause);
    assert_contains(run->err, STAGE);
    Trace *trace = trace_load(OUTPUT);
    size_t marks = 0;
    for (guint i = 0; i < trace->losses->len; i++)
        marks += strcmp(((const struct trace_loss *)trace->losses->pdata[i])->stage, STAGE) == 0;
    ck_assert_uint_gt(marks, 0);
    return trace;
}

/* Those with a second value are put back at once, so that no later look could tell. */
static const struct {
    const char *file;
    const char *value;
    const char *restored;
} changes[] = {
    {"tracing_on", "0", "1"},
    {SWITCH_OF_CALLS, "0", "1"},
    {"events/syscalls/enable", "0", NULL},
    {"set_event", "", NULL},
    {"events/" CALL_EVENT "/filter", "fd == 0", "0"},
    {"set_event_pid", "1", ""},
    {"trace", "", NULL},
    {"per_cpu/cpu0/trace", "", NULL},
    {"buffer_size_kb", "8", NULL},
};

START_TEST(a_change_is_marked_and_named)
{
    g_autoptr(Run) run = START_RECORDING("--fail-on-loss", "-b", "64", "-e", CALL_EVENT);
    g_autofree char *cause = g_strconcat("another program wrote to ", changes[_i].file, NULL);

    meddle(changes[_i].file, changes[_i].value);
    make_call(1);
    if (changes[_i].restored)
        meddle(changes[_i].file, changes[_i].restored);
    trace_free(assert_reported(run_stop(run, SIGINT), 3, cause));
}

static const char *const pipes[] = {"trace_pipe", "per_cpu/cpu%d/trace_pipe",
                                    "per_cpu/cpu%d/trace_pipe_raw"};

START_TEST(a_second_reader_is_marked_and_named)
{
    g_autoptr(Run) run = START_RECORDING("-b", "64", "-e", CALL_EVENT);
    g_autofree char *instance = own_instance();
    g_autofree char *cpu = g_strdup_printf("%d", usable_cpu(0));
    g_autoptr(GString) file = g_string_new(pipes[_i]);
    char page[65536];

    g_string_replace(file, "%d", cpu, 1);
    g_autofree char *path = g_build_filename(instance, file->str, NULL);
    move_to_cpu(usable_cpu(0));
    pause_program(run);
    make_call(1);
    const int thief = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ck_assert_int_gt(read(thief, page, sizeof page), 0);
    close(thief);
    kill(run->pid, SIGCONT);
    g_autoptr(Trace) trace = assert_reported(run_stop(run, SIGINT), 0, file->str);
    assert_calls(trace, "");
}

/* The trigger was there first, and so the kernel turns tracing off with no write to see. */
START_TEST(a_traceoff_trigger_is_told_of_while_recording)
{
    foreign_instance_create();
    kernel_append(FOREIGN "/events/syscalls/sys_exit_fchdir/trigger", "traceoff\n");
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "-e", CALL_EVENT);

    make_call(1);
    make_call(2);
    run_wait_for_message(run, "tracing was turned off");
    g_autoptr(Trace) trace = assert_reported(run_stop(run, SIGINT), 0, FOREIGN_NAME);
    assert_calls(trace, "1");
    foreign_instance_remove();
}

/* With its own reads traced and every page in the past, a flush has no natural end. */
START_TEST(a_change_of_clock_ends_the_session)
{
    foreign_instance_create();
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "-b", "64", "-e", "raw_syscalls/*");

    kernel_write(FOREIGN "/trace_clock", "counter");
    trace_free(assert_reported(run_wait(run), 1, "change to the clock"));
    foreign_instance_remove();
}

START_TEST(the_instance_cannot_be_removed_and_looking_is_harmless)
{
    g_autoptr(Run) run = START_RECORDING("-b", "64", "-e", CALL_EVENT);
    g_autofree char *instance = own_instance();
    g_autofree char *path = g_build_filename(instance, "trace", NULL);

    make_call(1);
    ck_assert(rmdir(instance) != 0 && errno == EBUSY);
    g_free(tracefs_state());
    const int onlooker = open(path, O_RDONLY | O_CLOEXEC);
    make_call(2);
    close(onlooker);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2");
}

START_TEST(a_later_session_does_not_join_a_spoilt_ring)
{
    const char *const keys = "'ftrace_events': ['" CALL_EVENT "'], 'buffer_size_kb': 64";
    struct recorder *first = recorder_start("", keys);

    meddle(SWITCH_OF_CALLS, "0");
    struct recorder *second = recorder_start("", keys);
    make_call(1);
    g_autoptr(Trace) trace = recorder_stop(second);
    assert_calls(trace, "1");
    recorder_free(second);
    recorder_flush(first);
    assert_contains(first->messages->str, SWITCH_OF_CALLS);
    recorder_free(first);
}

START_TEST(a_probe_that_is_taken_away_is_named)
{
    g_autoptr(Run) run = START_RECORDING("-b", "64", "-k", "vfs_rmdir");

    ck_assert(!file_write(AT_FDCWD, TRACEFS "/kprobe_events", "") && errno == EBUSY);
    meddle("set_event", "");
    kernel_write("kprobe_events", "");
    trace_free(assert_reported(run_stop(run, SIGINT), 0, "/vfs_rmdir was disabled or removed"));
}

void add_interference_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "interference");

    if (is_guest_or_skip("removing a kprobe"))
        tcase_add_test(tests, a_probe_that_is_taken_away_is_named);
    if (!wants_portable_cases())
        return;
    ADD_TABLE_TEST(tests, a_change_is_marked_and_named, changes);
    ADD_TABLE_TEST(tests, a_second_reader_is_marked_and_named, pipes);
    tcase_add_test(tests, a_traceoff_trigger_is_told_of_while_recording);
    tcase_add_test(tests, a_change_of_clock_ends_the_session);
    tcase_add_test(tests, the_instance_cannot_be_removed_and_looking_is_harmless);
    tcase_add_test(tests, a_later_session_does_not_join_a_spoilt_ring);
}
