/* Following a cgroup, whoever is in it at the time. */
#include "lib/cgroup.h"
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char *root;
static char *service;
static char *inner;

static void make_service(void)
{
    if (is_guest()) {
        ck_assert_int_eq(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL), 0);
        /* The kernel adds perf's controller along with the first that is enabled. */
        kernel_append("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
    }
    root = cgroup_find(".", NULL);
    service = g_strdup_printf("%s/live-test-%d", root, getpid());
    inner = g_build_filename(service, "inner", NULL);
    ck_assert_int_eq(mkdir(service, 0755), 0);
}

static void remove_service(void)
{
    rmdir(inner);
    ck_assert_int_eq(rmdir(service), 0);
    g_free(inner);
    g_free(service);
    g_free(root);
}

static void join(const char *cgroup)
{
    g_autofree char *path = g_build_filename(cgroup, "cgroup.procs", NULL);

    kernel_append(path, "0");
}

static void await(pid_t child)
{
    int status = -1;

    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

/* The calls just before it joins and after it leaves are number 9. */
static void visit(const char *cgroup, int number)
{
    const pid_t child = fork();

    if (child == 0) {
        make_call(9);
        join(cgroup);
        make_call(number);
        join(root);
        make_call(9);
        _exit(0);
    }
    await(child);
}

/* As systemd starts a service. */
static void call_from_child_born_in(const char *cgroup, int number)
{
    const int directory = open(cgroup, O_RDONLY | O_CLOEXEC);
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (unsigned)directory};
    const pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);

    if (child == 0) {
        make_call(number);
        syscall(SYS_exit_group, 0);
    }
    close(directory);
    await(child);
}

START_TEST(joiners_and_new_cgroups_below_are_recorded_and_nothing_else)
{
    g_autoptr(Run) run = START_RECORDING("--cgroup", service, "-e", CALL_EVENT);

    make_call(8);
    visit(service, 1);
    ck_assert_int_eq(mkdir(inner, 0755), 0);
    visit(inner, 2);
    call_from_child_born_in(inner, 3);
    make_call_in_child(8);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2 3");
}

START_TEST(filters_stacks_and_times_are_as_without_a_cgroup)
{
    ck_assert_int_eq(mkdir(inner, 0755), 0);
    g_autoptr(Run) run = START_RECORDING("--cgroup", inner, "--cgroup", service, "-e", CALL_EVENT,
                                         "-f", "fd == 1000002", "-e", "cgroup_attach_task", "-T");

    visit(inner, 1);
    const uint64_t before = boot_time();
    visit(inner, 2);
    const uint64_t after = boot_time();
    g_autoptr(Trace) trace = finish_recording(run);
    const struct trace_event *call = trace_nth(trace, CALL_EVENT, 0);

    assert_calls(trace, "2");
    ck_assert(call->time > before && call->time < after);
    assert_contains(event_text(trace_nth(trace, "kernel_stack", 0), "caller"),
                    "cgroup_procs_write");
}

static size_t count_where(const Trace *trace, const char *name, const char *field, pid_t pid)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, name)
        count += event_int(event, field) == pid;
    return count;
}

static pid_t start_sleeper(const char *cgroup, int sleeps)
{
    const pid_t child = fork();

    if (child != 0)
        return child;
    join(cgroup);
    for (int i = 0; i < sleeps; i++) {
        move_to_cpu(usable_cpu((guint)i % usable_cpu_count()));
        g_usleep(2000);
    }
    _exit(0);
}

static const char *const switch_filters[] = {NULL, "prev_pid >= 0"};

START_TEST(a_members_wakings_and_switches_are_kept_though_others_were_running)
{
    const size_t sleeps = 20;
    const char *filter = switch_filters[_i];
    g_autoptr(Run) run = START_RECORDING("--cgroup", service, "-e", "sched_waking", "-e",
                                         "sched_switch", filter ? "-f" : NULL, filter);
    const pid_t member = start_sleeper(service, (int)sleeps);

    await(member);
    const pid_t outsider = start_sleeper(root, (int)sleeps);
    await(outsider);
    g_autoptr(Trace) trace = finish_recording(run);
    /* Under load, a sleep can be over before it begins. */
    ck_assert_uint_ge(count_where(trace, "sched_waking", "pid", member), sleeps / 2);
    ck_assert_uint_ge(count_where(trace, "sched_switch", "next_pid", member), sleeps / 2);
    ck_assert_uint_eq(count_where(trace, "sched_waking", "pid", outsider), 0);
    ck_assert_uint_eq(count_where(trace, "sched_switch", "next_pid", outsider), 0);
}

START_TEST(a_cgroup_that_is_made_anew_is_followed)
{
    g_autoptr(Run) run = START_RECORDING("-v", "--cgroup", service, "-e", CALL_EVENT);

    visit(service, 1);
    ck_assert(rmdir(service) == 0 && mkdir(service, 0755) == 0);
    run_wait_for_message(run, "made anew");
    visit(service, 2);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1 2");
}

START_TEST(what_overflows_is_counted)
{
    const int calls = 5000;
    g_autoptr(Run) run = START_RECORDING(
        "-c", config_file("", "'ftrace_events': ['" CALL_EVENT "'], 'buffer_size_kb': 16"),
        "--cgroup", service);

    pause_program(run);
    const pid_t child = fork();
    if (child == 0) {
        join(service);
        for (int i = 0; i < calls; i++)
            make_call(1);
        _exit(0);
    }
    await(child);
    kill(run->pid, SIGCONT);
    run_stop(run, SIGINT);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_gt(trace_lost(trace, "kernel buffer"), 0);
    ck_assert_uint_eq(trace_count(trace, CALL_EVENT) + trace_lost(trace, NULL), calls);
}

/* An existing instance can only be given a list of pids. */
START_TEST(without_perf_a_joiner_is_followed_late_and_the_gap_is_marked)
{
    const pid_t resident = fork();

    if (resident == 0) {
        join(service);
        write_file("joined", "");
        pause();
    }
    WAIT_UNTIL(access("joined", F_OK) == 0);
    foreign_instance_create();
    g_autoptr(Run) run = START_RECORDING("-B", FOREIGN_NAME, "--cgroup", service, "-e", CALL_EVENT);
    g_autofree char *self = g_strdup_printf("\n%d\n", getpid());

    join(service);
    for (bool is_listed = false; !is_listed; g_usleep(10000)) {
        g_autofree char *list = kernel_read(FOREIGN "/set_event_pid");
        g_autofree char *lines = g_strconcat("\n", list, NULL);

        is_listed = strstr(lines, self) != NULL;
    }
    make_call(1);
    assert_contains(run_stop(run, SIGINT)->err, "cgroup joined");
    join(root);
    kill(resident, SIGKILL);
    waitpid(resident, NULL, 0);
    foreign_instance_remove();
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    assert_calls(trace, "1");
}

START_TEST(what_is_no_cgroup_is_refused)
{
    assert_refused(2, "there is no cgroup", "--cgroup", "/tmp", "-e", CALL_EVENT);
    assert_refused(2, "there is no cgroup", "--cgroup", inner, "-e", CALL_EVENT);
}

void add_cgroup_tests(Suite *suite)
{
    if (!is_guest() && access("/sys/fs/cgroup/cgroup.subtree_control", W_OK) != 0 &&
        access("/sys/fs/cgroup/unified/cgroup.subtree_control", W_OK) != 0) {
        say_skipped("cgroups need a writable cgroup2 mount");
        return;
    }
    TCase *tests = add_live_case(suite, "cgroups");

    tcase_add_checked_fixture(tests, make_service, remove_service);
    tcase_add_test(tests, joiners_and_new_cgroups_below_are_recorded_and_nothing_else);
    tcase_add_test(tests, filters_stacks_and_times_are_as_without_a_cgroup);
    ADD_TABLE_TEST(tests, a_members_wakings_and_switches_are_kept_though_others_were_running,
                   switch_filters);
    tcase_add_test(tests, a_cgroup_that_is_made_anew_is_followed);
    tcase_add_test(tests, what_overflows_is_counted);
    tcase_add_test(tests, without_perf_a_joiner_is_followed_late_and_the_gap_is_marked);
    tcase_add_test(tests, what_is_no_cgroup_is_refused);
}
