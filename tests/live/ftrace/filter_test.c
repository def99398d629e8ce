/* What the kernel leaves out for us, and the stacks that it adds. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(conditions_on_fields_all_apply)
{
    g_autoptr(Run) run =
        START_RECORDING("-e", CALL_EVENT, "-f", "fd > 1000001", "-f", "fd != 1000003");

    for (int number = 0; number < 5; number++)
        make_call(number);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "2 4");
}

START_TEST(a_bad_condition_is_refused_with_the_kernels_reason)
{
    assert_refused(2, "Field not found", "-e", CALL_EVENT, "-f", "colour == 1");
}

START_TEST(only_the_chosen_cpus_are_recorded)
{
    g_autofree char *cpu = g_strdup_printf("%d", usable_cpu(1));
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT, "-M", cpu);

    for (guint i = 0; i < 2; i++) {
        move_to_cpu(usable_cpu(i));
        make_call((int)i);
    }
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1");
    assert_refused(2, "no CPU 8000", "-e", CALL_EVENT, "-M", "8000");
}

static void pass_byte(int from, int to)
{
    char byte = 0;

    if ((to >= 0 && write(to, &byte, 1) != 1) || (from >= 0 && read(from, &byte, 1) != 1))
        _exit(1);
}

static bool is_asleep(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *status = kernel_read(path);

    return strstr(status, ") S ") != NULL;
}

static void *call_when_woken(void *gate)
{
    pass_byte(*(const int *)gate, -1);
    make_call(1);
    return NULL;
}

/* It has a second thread from the start, and later a child. */
G_GNUC_NORETURN static void be_the_target(int ready, int gate)
{
    GThread *thread = g_thread_new("second", call_when_woken, &gate);

    pass_byte(-1, ready);
    g_thread_join(thread);
    make_call(2);
    if (fork() == 0)
        make_call(3);
    wait(NULL);
    _exit(0);
}

static size_t count_wakings_of(const Trace *trace, const char *name)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, "sched_waking")
        count += strcmp(event_text(event, "comm"), name) == 0;
    return count;
}

static bool are_all_asleep(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

    for (const char *name; (name = g_dir_read_name(threads));)
        if (!is_asleep((pid_t)strtol(name, NULL, 10)))
            return false;
    return true;
}

static Run *follow_by_pid(const char *pid)
{
    return START_RECORDING("-e", ("sched/sched_waking," CALL_EVENT), "-P", pid);
}

static Run *follow_by_cgroup(const char *pid)
{
    ck_assert_int_eq(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL), 0);
    ck_assert_int_eq(g_mkdir_with_parents("/sys/fs/cgroup/service/inner", 0700), 0);
    const char *config = config_file("", "'cgroups_to_trace': ['service']");

    kernel_write("/sys/fs/cgroup/service/inner/cgroup.procs", pid);
    return START_RECORDING("-e", ("sched/sched_waking," CALL_EVENT), "-c", config);
}

static void assert_target_is_followed(Run *(*follow)(const char *pid))
{
    int ready[2] = {-1, -1};
    int gate[2] = {-1, -1};

    ck_assert(pipe(ready) == 0 && pipe(gate) == 0);
    const pid_t target = fork();
    if (target == 0)
        be_the_target(ready[1], gate[0]);
    pass_byte(ready[0], -1);
    g_autofree char *pid = g_strdup_printf("%d", target);
    g_autoptr(Run) run = follow(pid);

    make_call(8);
    make_call_in_child(9);
    WAIT_UNTIL(are_all_asleep(target));
    pass_byte(-1, gate[1]);
    ck_assert_int_eq(waitpid(target, NULL, 0), target);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2 3");
    ck_assert_uint_gt(count_wakings_of(trace, "second"), 0);
}

START_TEST(a_process_is_followed_with_its_threads_children_and_wakings)
{
    assert_target_is_followed(follow_by_pid);
}

START_TEST(a_cgroup_is_followed_with_its_threads_children_and_wakings)
{
    assert_target_is_followed(follow_by_cgroup);
}

START_TEST(one_thread_is_followed_without_its_children)
{
    g_autofree char *tids = g_strdup_printf("'tids_to_trace': [%d]", gettid());
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT, "-c", config_file("", tids));

    make_call(1);
    make_call_in_child(2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1");
}

START_TEST(the_command_is_followed_from_its_exec)
{
    g_autoptr(Run) run = START_RECORDING(
        "-F", "-e", ("sched/sched_waking,sched_process_exec,sys_enter_getppid," CALL_EVENT), "--",
        "sh", "-c",
        "while sleep 0.2; [ ! -e go ]; do :; done; \"$0\" syscalls 50; :", load_program());

    make_call(1);
    write_file("go", "");
    run_wait(run);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "");
    ck_assert(
        g_str_has_suffix(event_text(trace_nth(trace, "sched_process_exec", 0), "filename"), "/sh"));
    ck_assert_uint_ge(trace_count(trace, "sys_enter_getppid"), (size_t)50 * usable_cpu_count());
    ck_assert_uint_gt(count_wakings_of(trace, "sh"), 0);
    assert_refused(2, "needs a command", "-F", "-e", CALL_EVENT);
}

static Trace *record_one_stack(Run *run)
{
    make_call(1);
    make_call(2);
    Trace *trace = finish_recording(run);

    assert_calls(trace, "2");
    ck_assert_uint_eq(trace_count(trace, "kernel_stack"), 1);
    return trace;
}

#define START_WITH_STACK() START_RECORDING("-e", CALL_EVENT, "-f", "fd == 1000002", "-T")

START_TEST(a_stack_follows_each_event_that_passes)
{
    g_autoptr(Run) run = START_WITH_STACK();
    g_autoptr(Trace) trace = record_one_stack(run);
    const struct trace_event *stack = trace_nth(trace, "kernel_stack", 0);

    ck_assert_int_eq(stack->pid, getpid());
    ck_assert_uint_ge(stack->time, trace_nth(trace, CALL_EVENT, 0)->time);
    assert_contains(event_text(stack, "caller"), "syscall");
}

START_TEST(a_sleep_has_a_stack_that_names_its_cause)
{
    g_autoptr(Trace) trace =
        RECORD("-F", "-e", "sched/sched_switch", "-T", "--", load_program(), "sched", "50");
    size_t pipe_sleeps = 0;

    FOR_EACH_EVENT (event, trace, "kernel_stack")
        pipe_sleeps += strstr(event_text(event, "caller"), "pipe_") != NULL;
    ck_assert_uint_gt(pipe_sleeps, 0);
}

START_TEST(hidden_symbols_are_explained)
{
    kernel_write("/proc/sys/kernel/kptr_restrict", "2");
    g_autoptr(Run) run = START_WITH_STACK();
    kernel_write("/proc/sys/kernel/kptr_restrict", "0");
    g_autoptr(Trace) trace = record_one_stack(run);
    const char *frames = event_text(trace_nth(trace, "kernel_stack", 0), "caller");

    assert_contains(run->err, "kernel.kptr_restrict");
    ck_assert(g_str_has_prefix(frames, "0x"));
    assert_lacks(frames, "0xffff");
}

void add_filter_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "filters");

    tcase_add_test(tests, conditions_on_fields_all_apply);
    tcase_add_test(tests, a_bad_condition_is_refused_with_the_kernels_reason);
    tcase_add_test(tests, a_process_is_followed_with_its_threads_children_and_wakings);
    tcase_add_test(tests, one_thread_is_followed_without_its_children);
    tcase_add_test(tests, the_command_is_followed_from_its_exec);
    tcase_add_test(tests, a_stack_follows_each_event_that_passes);
    tcase_add_test(tests, a_sleep_has_a_stack_that_names_its_cause);
    if (usable_cpu_count() > 1)
        tcase_add_test(tests, only_the_chosen_cpus_are_recorded);
    else
        say_skipped("choosing CPUs needs two");
    if (is_guest_or_skip("making a cgroup"))
        tcase_add_test(tests, a_cgroup_is_followed_with_its_threads_children_and_wakings);
    if (is_guest_or_skip("hidden kallsyms"))
        tcase_add_test(tests, hidden_symbols_are_explained);
}
