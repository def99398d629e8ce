/* Recording from inside namespaces, whose clocks and pids are not the kernel's. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"
#include "trace.pb-c.h"

#include <sched.h>

enum {
    PERFETTO_BOOT_CLOCK = 6
};

static const char *const clock_offsets[] = {"boottime 100000 0\nmonotonic 5000 0",
                                            "boottime -1 0\nmonotonic -1 0"};

static void assert_times_are_between(const Trace *trace, uint64_t begin, uint64_t end)
{
    guint snapshots = 0;

    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];
        const Pftrace__ClockSnapshot *snapshot = packet->clock_snapshot;

        ck_assert(!packet->has_timestamp || (packet->timestamp > begin && packet->timestamp < end));
        for (size_t j = 0; snapshot && j < snapshot->n_clocks; j++) {
            const Pftrace__ClockSnapshot__Clock *clock = snapshot->clocks[j];

            snapshots += clock->clock_id == PERFETTO_BOOT_CLOCK;
            ck_assert(clock->clock_id != PERFETTO_BOOT_CLOCK ||
                      (clock->timestamp > begin && clock->timestamp < end));
        }
    }
    ck_assert_uint_gt(snapshots, 0);
}

START_TEST(a_time_namespace_leaves_the_trace_on_the_kernels_clock)
{
    const uint64_t begin = boot_time();

    /* Only children enter it. */
    ck_assert_int_eq(unshare(CLONE_NEWTIME), 0);
    kernel_append("/proc/self/timens_offsets", clock_offsets[_i]);
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    make_call(1);
    make_call(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2");
    assert_times_are_between(trace, begin, boot_time());
}

/* The script runs as the first process of a new pid namespace, with probesd as $0. */
static Run *run_in_container(const char *script)
{
    g_autofree char *probesd = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesd", NULL);

    return RUN_PROGRAM("unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", script, probesd);
}

static size_t count_execs_of(const Trace *trace, const char *program)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, "sched_process_exec")
        count += g_str_has_suffix(event_text(event, "filename"), program) != 0;
    return count;
}

#define WHEN_RECORDING "until [ -e " OUTPUT " ]; do  sleep 0.01; done; "

static const char *const container_scripts[] = {
    "(" WHEN_RECORDING "/bin/uname; : >done) & \"$0\" -o " OUTPUT " -e sched_process_exec -F -- "
    "sh -c '/bin/true; until [ -e done ]; do sleep 0.01; done'",
    "(" WHEN_RECORDING
    "/bin/uname; : >done) & (until [ -e done ]; do sleep 0.01; done; /bin/true; :) & "
    "\"$0\" -o " OUTPUT " -e sched_process_exec -P $!",
};

START_TEST(a_process_is_followed_inside_a_pid_namespace)
{
    g_autoptr(Run) run = run_in_container(container_scripts[_i]);

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(count_execs_of(trace, "/true"), 1);
    ck_assert_uint_eq(count_execs_of(trace, "/uname"), 0);
}

START_TEST(a_process_in_a_pid_namespace_has_both_its_pids)
{
    g_autoptr(Run) run =
        run_in_container("sleep 60 & echo $!; \"$0\" -o " OUTPUT " --preset sched -t 100ms");
    const int64_t inner = g_ascii_strtoll(run->out, NULL, 10);
    size_t count = 0;

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__ProcessTree *tree =
            ((Pftrace__Packet *)trace->packets->pdata[i])->process_tree;

        for (size_t j = 0; tree && j < tree->n_processes; j++) {
            const Pftrace__ProcessTree__Process *process = tree->processes[j];

            if (process->n_nspid != 1 || process->nspid[0] != inner)
                continue;
            ck_assert_int_ne(process->pid, inner);
            count++;
        }
    }
    ck_assert_uint_gt(count, 0);
}

START_TEST(the_right_that_a_container_lacks_is_named)
{
    /* Either is enough. */
    g_autoptr(Run) run =
        run_in_container("setpriv --bounding-set=-perfmon,-sys_admin \"$0\" -o " OUTPUT
                         " -e sched_process_exec -F -- true");

    assert_status(run, 1);
    assert_contains(run->err, "CAP_PERFMON");
}

void add_namespace_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "namespaces");

    ADD_TABLE_TEST(tests, a_process_is_followed_inside_a_pid_namespace, container_scripts);
    tcase_add_test(tests, a_process_in_a_pid_namespace_has_both_its_pids);
    /* The guests have no setpriv. */
    if (!is_guest())
        tcase_add_test(tests, the_right_that_a_container_lacks_is_named);
    if (kernel_has("/proc/self/timens_offsets"))
        ADD_TABLE_TEST(tests, a_time_namespace_leaves_the_trace_on_the_kernels_clock,
                       clock_offsets);
    else
        say_skipped("this kernel has no time namespaces");
}
