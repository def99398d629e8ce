/* Sessions of one process, on shared instances. */
#include "live/ftrace/in_process.h"
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include "lib/files.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ONLY_CALLS "'ftrace_events': ['" CALL_EVENT "']"
#define CALL(name)                     \
    {                                  \
        "sys_enter_" #name, SYS_##name \
    }

/* Each takes a descriptor first, and does nothing with one that is not open. */
static const struct {
    const char *event;
    long number;
} calls[] = {
    CALL(fsync),        CALL(fdatasync),       CALL(ftruncate),       CALL(fchmod),
    CALL(fchown),       CALL(flock),           CALL(lseek),           CALL(dup),
    CALL(getdents64),   CALL(fstatfs),         CALL(readv),           CALL(writev),
    CALL(pread64),      CALL(pwrite64),        CALL(preadv),          CALL(pwritev),
    CALL(preadv2),      CALL(pwritev2),        CALL(fallocate),       CALL(syncfs),
    CALL(fgetxattr),    CALL(flistxattr),      CALL(fsetxattr),       CALL(readahead),
    CALL(fremovexattr), CALL(fcntl),           CALL(ioctl),           CALL(tee),
    CALL(vmsplice),     CALL(timerfd_gettime), CALL(sync_file_range), CALL(inotify_rm_watch),
};

enum {
    SESSIONS = G_N_ELEMENTS(calls)
};

static void make_every_call(long number)
{
    for (size_t i = 0; i < SESSIONS; i++)
        syscall(calls[i].number, FIRST_CALL + number, 0L, 0L, 0L, 0L, 0L);
}

/* Asserts that the trace has no other kind of event, and these numbers in order. */
static void assert_only(const Trace *trace, const char *name, int64_t first, int64_t count)
{
    int64_t next = first;

    FOR_EACH_EVENT (event, trace, NULL)
        ck_assert_msg(event_is(event, name), "%s of thread %d is in the trace", event->name,
                      event->pid);
    FOR_EACH_EVENT (event, trace, name)
        if (call_number(event) >= 0)
            ck_assert_int_eq(call_number(event), next++);
    ck_assert_int_eq(next, first + count);
}

static void *call_until_told(void *is_told)
{
    int count = 0;

    for (; !atomic_load((atomic_bool *)is_told); g_usleep(500))
        make_call(count++);
    return GINT_TO_POINTER(count);
}

static void stop_and_assert_only(struct recorder *recorder, const char *name, int64_t first,
                                 int64_t count)
{
    g_autoptr(Trace) trace = recorder_stop(recorder);

    assert_only(trace, name, first, count);
    recorder_free(recorder);
}

START_TEST(thirty_two_sessions_come_and_go_on_one_instance)
{
    const guint other_instances = count_own_instances();
    struct recorder *witness = recorder_start("", ONLY_CALLS);
    struct recorder *recorders[SESSIONS];
    atomic_bool is_over = false;
    GThread *caller = g_thread_new("caller", call_until_told, &is_over);

    for (long i = 0; i < SESSIONS; i++) {
        g_autofree char *events = g_strdup_printf("'ftrace_events': ['%s']", calls[i].event);

        recorders[i] = recorder_start("", events);
        make_every_call(i);
    }
    ck_assert_uint_eq(count_own_instances(), other_instances + 1);
    for (long i = 0; i < SESSIONS; i++) {
        stop_and_assert_only(recorders[i], calls[i].event, i, SESSIONS);
        make_every_call(SESSIONS + i);
    }
    atomic_store(&is_over, true);
    stop_and_assert_only(witness, CALL_EVENT, 0, GPOINTER_TO_INT(g_thread_join(caller)));
}

START_TEST(a_shared_event_is_recorded_once_and_outlives_its_first_user)
{
    struct recorder *first = recorder_start("", ONLY_CALLS);
    make_call(1);
    struct recorder *second = recorder_start("", ONLY_CALLS);
    make_call(2);
    g_autoptr(Trace) first_trace = recorder_stop(first);
    recorder_free(first);
    make_call(3);
    g_autoptr(Trace) second_trace = recorder_stop(second);
    recorder_free(second);

    assert_calls(first_trace, "1 2");
    assert_calls(second_trace, "2 3");
    uint64_t times[2] = {0, 1};
    FOR_EACH_EVENT (event, first_trace, CALL_EVENT)
        times[0] = call_number(event) == 2 ? event->time : times[0];
    FOR_EACH_EVENT (event, second_trace, CALL_EVENT)
        times[1] = call_number(event) == 2 ? event->time : times[1];
    ck_assert_uint_eq(times[0], times[1]);
}

START_TEST(a_filter_gets_a_ring_of_its_own)
{
    const guint other_instances = count_own_instances();
    struct recorder *plain = recorder_start("", ONLY_CALLS);
    struct recorder *filtered =
        recorder_start("", ONLY_CALLS ", 'event_filters': [{'event': '" CALL_EVENT
                                      "', 'filter': 'fd == 1000001'}]");

    ck_assert_uint_eq(count_own_instances(), other_instances + 2);
    for (int number = 0; number < 3; number++)
        make_call(number);
    stop_and_assert_only(filtered, CALL_EVENT, 1, 1);
    stop_and_assert_only(plain, CALL_EVENT, 0, 3);
}

START_TEST(sessions_share_markers)
{
    struct recorder *without = recorder_start("", ONLY_CALLS);
    struct recorder *first = recorder_start("", ONLY_MARKERS);
    kernel_append("trace_marker", "one");
    struct recorder *second = recorder_start("", ONLY_MARKERS);
    kernel_append("trace_marker", "two");
    g_autoptr(Trace) first_trace = recorder_stop(first);
    recorder_free(first);
    kernel_append("trace_marker", "three");
    g_autoptr(Trace) second_trace = recorder_stop(second);
    recorder_free(second);

    ck_assert_uint_eq(trace_count(first_trace, "print"), 2);
    ck_assert_uint_eq(trace_count(second_trace, "print"), 2);
    assert_contains(event_text(trace_nth(second_trace, "print", 1), "buf"), "three");
    stop_and_assert_only(without, CALL_EVENT, 0, 0);
}

/* Removing a probe empties every buffer in which it was ever enabled. */
START_TEST(the_end_of_a_probe_costs_another_session_nothing)
{
    struct recorder *plain = recorder_start("", ONLY_CALLS ", 'drain_period_ms': 60000");
    struct recorder *probing =
        recorder_start("", "'kprobe_events': [{'probe': 'vfs_rmdir'}], 'drain_period_ms': 60000");
    atomic_bool is_over = false;
    GThread *caller = g_thread_new("caller", call_until_told, &is_over);

    /* It has task_newtask, by which a probe's slices find their process. */
    g_autoptr(Trace) trace = recorder_stop(probing);
    ck_assert_uint_eq(trace_count(trace, CALL_EVENT), 0);
    recorder_free(probing);
    atomic_store(&is_over, true);
    stop_and_assert_only(plain, CALL_EVENT, 0, GPOINTER_TO_INT(g_thread_join(caller)));
}

static guint count_entries(const char *directory)
{
    g_autoptr(GPtrArray) names = directory_list(AT_FDCWD, directory);

    return names->len;
}

START_TEST(sessions_leave_no_descriptor_or_thread)
{
    /* The first also makes what the event loop and a sanitizer keep. */
    stop_and_assert_only(recorder_start("", ONLY_CALLS), CALL_EVENT, 0, 0);
    const guint descriptors = count_entries("/proc/self/fd");
    const guint threads = count_entries("/proc/self/task");

    for (int i = 0; i < 3; i++)
        stop_and_assert_only(recorder_start("", ONLY_CALLS), CALL_EVENT, 0, 0);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
    /* A thread that has been joined stays listed for a moment. */
    WAIT_UNTIL(count_entries("/proc/self/task") <= threads);
}

void add_sharing_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "sharing");

    tcase_add_test(tests, thirty_two_sessions_come_and_go_on_one_instance);
    tcase_add_test(tests, a_shared_event_is_recorded_once_and_outlives_its_first_user);
    tcase_add_test(tests, a_filter_gets_a_ring_of_its_own);
    tcase_add_test(tests, sessions_leave_no_descriptor_or_thread);
    if (is_guest_or_skip("sharing beside a probe"))
        tcase_add_test(tests, the_end_of_a_probe_costs_another_session_nothing);
    if (has_markers_or_skip("sharing markers"))
        tcase_add_test(tests, sessions_share_markers);
}
