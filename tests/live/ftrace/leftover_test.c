/* What a killed probesd leaves is removed, and nothing else is. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KILLED = 128 + SIGKILL,
    SYSCALL_STOP = SIGTRAP | 0x80,
};

static void let_parent_trace(void)
{
    /* The leak check would need to trace the program itself. */
    g_setenv("LSAN_OPTIONS", "detect_leaks=0", true);
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

/* A step changes tracefs, or the notes on how to put it back. */
static bool begins_step(pid_t pid)
{
    struct __ptrace_syscall_info call = {0};

    if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call) <= 0 ||
        call.op != PTRACE_SYSCALL_INFO_ENTRY ||
        (call.entry.nr != SYS_write && call.entry.nr != SYS_mkdirat &&
         call.entry.nr != SYS_unlinkat))
        return false;
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", pid, (int)call.entry.args[0]);
    g_autofree char *path = g_file_read_link(link, NULL);
    return path && (g_str_has_prefix(path, TRACEFS) || g_str_has_prefix(path, "/run/probesd"));
}

/* Kills probesd as it is about to take that step. Returns false if it ended with fewer. */
static bool kill_before_step(const char *const *arguments, int step)
{
    g_autoptr(Run) run = run_start(&(struct run_setup){.in_child = let_parent_trace}, arguments);
    int status = 0;

    ck_assert(waitpid(run->pid, &status, 0) == run->pid && WIFSTOPPED(status));
    ptrace(PTRACE_SETOPTIONS, run->pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    for (long signal_number = 0; ptrace(PTRACE_SYSCALL, run->pid, NULL, signal_number) == 0 &&
                                 waitpid(run->pid, &status, 0) == run->pid && WIFSTOPPED(status);) {
        signal_number = WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
        if (!signal_number && begins_step(run->pid) && step-- == 0) {
            assert_status(run_stop(run, SIGKILL), KILLED);
            return true;
        }
    }
    run->pid = 0;
    ck_assert_int_eq(status, 0);
    return false;
}

static void clean_up(bool by_restarting)
{
    g_autoptr(Run) run = by_restarting
                             ? RUN_PROBESD("-o", OUTPUT, "-t", "1ms", "-c",
                                           config_file("", "'ftrace_events': ['" CALL_EVENT "'],"
                                                           "'buffer_size_kb': 64"))
                             : RUN_PROBESD("--reset");

    assert_status(run, 0);
}

static void kill_at_steps(int stride, const char *const *arguments)
{
    g_autofree char *before = tracefs_state();
    int step = 0;

    for (; kill_before_step(arguments, step); step += stride) {
        clean_up(step / stride % 4 == 3);
        assert_tracefs_is(before);
    }
    ck_assert_int_gt(step, 10);
}

/* Emulation makes every run a matter of seconds. */
static int usual_stride(void)
{
    return is_guest() ? 3 : 1;
}

/* Without symbols and with small buffers, the many runs are quick. */
#define BRIEFLY(...) ARGUMENTS("-o", OUTPUT, "-t", "1ms", "-b", "64", "--raw-pointers", __VA_ARGS__)

START_TEST(killed_with_a_private_instance)
{
    kill_at_steps(usual_stride(), BRIEFLY("-e", CALL_EVENT, "-f", "fd == 5", "-T"));
}

START_TEST(killed_in_a_named_instance)
{
    foreign_instance_create();
    kill_at_steps(usual_stride(),
                  BRIEFLY("-B", FOREIGN_NAME, "-e", CALL_EVENT, "-f", "fd == 5", "-T"));
    foreign_instance_remove();
}

START_TEST(killed_with_probes_and_the_top_level)
{
    /* There are about a hundred, and an emulated kernel takes seconds to switch its tracer. */
    kill_at_steps(7, BRIEFLY("-k", "vfs_rmdir", "-u", "/lib/libc.so.6:getppid", "-g", "vfs_mkdir",
                             "-l", "vfs_mkdir", "-e", "ftrace/print"));
}

static void kill_beside(Run *survivor, const char *const *arguments)
{
    g_autofree char *before = tracefs_state();
    g_autoptr(Run) victim = run_start(&(struct run_setup){0}, arguments);

    make_call(1);
    run_wait_for_file(victim, "victim");
    assert_status(run_stop(victim, SIGKILL), KILLED);
    g_autoptr(Run) reset = RUN_PROBESD("--reset");
    assert_status(reset, 0);
    assert_contains(reset->out, "removed the instance");
    assert_tracefs_is(before);
    make_call(2);
    g_autoptr(Trace) trace = finish_recording(survivor);
    assert_calls(trace, "1 2");
}

START_TEST(a_running_probesd_keeps_its_instance)
{
    g_autoptr(Run) survivor = START_RECORDING("-e", CALL_EVENT);

    kill_beside(survivor, ARGUMENTS("-o", "victim", "-e", CALL_EVENT));
}

START_TEST(a_running_probesd_keeps_what_it_borrowed)
{
    foreign_instance_create();
    g_autoptr(Run) survivor = START_RECORDING("-B", FOREIGN_NAME, "-e", CALL_EVENT);

    kill_beside(survivor, ARGUMENTS("-o", "victim", "-e", CALL_EVENT));
    foreign_instance_remove();
}

START_TEST(a_running_probesd_keeps_its_probes_and_the_top_level)
{
    g_autoptr(Run) survivor =
        START_RECORDING("-e", CALL_EVENT, "-k", "vfs_rmdir", "-g", "vfs_mkdir", "-l", "vfs_mkdir");

    kill_beside(survivor, ARGUMENTS("-o", "victim", "-k", "vfs_rmdir"));
}

START_TEST(a_killed_run_leaves_a_file_that_opens)
{
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    make_call(1);
    for (bool is_written = false; !is_written; g_usleep(10000)) {
        g_autoptr(Trace) so_far = trace_load_cut(OUTPUT);

        FOR_EACH_EVENT (event, so_far, CALL_EVENT)
            is_written |= call_number(event) == 1;
    }
    assert_status(run_stop(run, SIGKILL), KILLED);
    g_autoptr(Trace) trace = trace_load_cut(OUTPUT);
    assert_calls(trace, "1");
    clean_up(true);
}

void add_leftover_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "leftovers");

    tcase_add_test(tests, killed_with_a_private_instance);
    tcase_add_test(tests, killed_in_a_named_instance);
    tcase_add_test(tests, a_running_probesd_keeps_its_instance);
    tcase_add_test(tests, a_running_probesd_keeps_what_it_borrowed);
    tcase_add_test(tests, a_killed_run_leaves_a_file_that_opens);
    if (!is_guest_or_skip("leftovers at the top level"))
        return;
    tcase_add_test(tests, killed_with_probes_and_the_top_level);
    tcase_add_test(tests, a_running_probesd_keeps_its_probes_and_the_top_level);
}
