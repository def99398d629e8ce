/* System calls that are chosen by name. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t count_calls(const Trace *trace, const char *event_name, long number)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, event_name)
        count += event->pid == getpid() && event_int(event, "id") == number;
    return count;
}

START_TEST(a_call_has_events_of_its_own_and_is_written_as_a_slice)
{
    g_autoptr(Run) run = START_RECORDING("-v", "-s", "uname");

    uname(&(struct utsname){0});
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_contains(run->err, "record syscalls/sys_enter_newuname");
    assert_lacks(run->err, "record raw_syscalls");
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_enter", SYS_uname), 1);
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_exit", SYS_uname), 1);
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_enter", SYS_fchdir), 0);
}

START_TEST(a_configuration_that_names_raw_syscalls_gets_them)
{
    g_autoptr(Run) run = START_RECORDING(
        "-c", config_file("", "'syscall_events': ['fchdir', 'uname'], 'event_filters': "
                              "[{'event': 'raw_syscalls/sys_exit', 'filter': 'ret < 0'}]"));

    uname(&(struct utsname){0});
    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_exit", SYS_fchdir), 1);
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_exit", SYS_uname), 0);
}

START_TEST(a_filter_on_the_result_applies_to_the_exit)
{
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(Run) run = START_RECORDING("-P", self, "-s", "mkdirat", "-f", "ret < 0");

    ck_assert_int_eq(mkdirat(AT_FDCWD, "twice", 0700), 0);
    ck_assert_int_ne(mkdirat(AT_FDCWD, "twice", 0700), 0);
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_eq(trace_count(trace, "sys_exit_mkdirat"), 1);
    ck_assert_int_eq(event_int(trace_nth(trace, "sys_exit_mkdirat", 0), "ret"), -EEXIST);
    /* Perfetto would never end the slice of the call that succeeded. */
    ck_assert_uint_eq(trace_count(trace, "raw_syscalls/sys_enter"), 0);
    assert_refused(2, "a filter each", "-s", "mkdirat", "-f", "ret < 0 && mode == 0");
}

START_TEST(a_filter_applies_to_those_events_of_a_glob_that_have_its_field)
{
    g_autoptr(Run) run = START_RECORDING("-e", "sys_*_fchdir", "-f", "fd > 1000001");

    make_call(1);
    make_call(2);
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_ge(trace_count(trace, "sys_exit_fchdir"), 2);
    assert_calls(trace, "2");
}

#ifdef __x86_64__
static long call_as_32_bit(long number)
{
    __asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
    return number;
}

static const char *const ways_to_writev[][2] = {{"-s", "writev"}, {"--preset", "syscalls"}};

/* The 32-bit getpid has the number of the 64-bit writev. */
START_TEST(a_32_bit_call_is_not_taken_for_another)
{
    g_autoptr(Run) run = START_RECORDING(ways_to_writev[_i][0], ways_to_writev[_i][1]);

    ck_assert_int_eq(call_as_32_bit(SYS_writev), getpid());
    syscall(SYS_writev, -1, NULL, 0);
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_enter", SYS_writev), 1);
}

/* It needs no 32-bit library. It calls getpid and then exit, which is the 64-bit write. */
static const char program_32_bit[] =
    ".globl _start\n_start: mov $20, %eax; int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80\n";

static const char *const readings[][3] = {{"dump", "--from", "+0"},
                                          {"dump", "-e", "sys_enter,sys_exit"},
                                          {"dump", "--json", "--json"},
                                          {"report", "syscalls", "--json"}};

START_TEST(a_32_bit_program_gets_no_64_bit_names_from_raw_events)
{
    g_autofree char *probesctl = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesctl", NULL);

    write_file("small.s", program_32_bit);
    g_autoptr(Run) build =
        RUN_PROGRAM("cc", "-m32", "-nostdlib", "-static", "-o", "small", "small.s");
    assert_status(build, 0);
    g_autoptr(Run) recorder =
        RUN_PROBESD("-o", OUTPUT, "-F", "-e", "raw_syscalls/*", "--", "sh", "-c", "./small; :");
    assert_status(recorder, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
        g_autoptr(Run) run =
            RUN_PROGRAM(probesctl, readings[i][0], readings[i][1], readings[i][2], OUTPUT);

        assert_status(run, 0);
        ck_assert(g_regex_match_simple("syscall_20|\\bid\"?[=:]20\\b", run->out, 0, 0));
        ck_assert(!g_regex_match_simple("\\bwritev?\\b", run->out, 0, 0));
        assert_contains(run->out, "wait4");
    }
}

static void add_32_bit_test(TCase *tests)
{
    const pid_t child = fork();
    int status = -1;

    if (child == 0)
        _exit(call_as_32_bit(SYS_writev) != getpid());
    waitpid(child, &status, 0);
    if (status != 0) {
        say_skipped("this kernel takes no 32-bit calls");
        return;
    }
    ADD_TABLE_TEST(tests, a_32_bit_call_is_not_taken_for_another, ways_to_writev);
    /* The guests have no compiler. */
    if (!is_guest())
        tcase_add_test(tests, a_32_bit_program_gets_no_64_bit_names_from_raw_events);
}
#endif

static bool has_path(const Trace *trace, const char *path)
{
    FOR_EACH_EVENT (event, trace, "sys_path_mkdirat")
        if (event->pid == getpid() && strcmp(event_text(event, "pathname"), path) == 0)
            return true;
    return false;
}

START_TEST(a_path_is_recorded_or_its_lack_is_told_once)
{
    g_autoptr(Run) run = START_RECORDING("-s", "mkdirat,unlinkat");
    g_autofree char *path = g_strdup("a new folder");

    mkdirat(AT_FDCWD, path, 0700);
    g_autoptr(Trace) trace = finish_recording(run);
    const char *notice = strstr(run->err, "without their paths");

    ck_assert(has_path(trace, path) == !notice);
    ck_assert(!notice || !strstr(notice + 1, "without their paths"));
    ck_assert_msg(!notice || !is_guest(), "%s", run->err);
}

START_TEST(a_configuration_gets_no_paths_unless_it_asks)
{
    g_autoptr(Run) run = START_RECORDING("-c", config_file("", "'syscall_events': ['mkdirat']"));

    mkdirat(AT_FDCWD, "secret", 0700);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_lacks(run->err, "paths");
    ck_assert_uint_eq(count_calls(trace, "raw_syscalls/sys_enter", SYS_mkdirat), 1);
    ck_assert(!has_path(trace, "secret"));
}

START_TEST(a_killed_sessions_path_probes_are_removed)
{
    g_autoptr(Run) run = START_RECORDING("-s", "mkdirat");

    run_stop(run, SIGKILL);
    g_autoptr(Run) reset = RUN_PROBESD("--reset");
    g_autofree char *left = kernel_read("kprobe_events");
    assert_status(reset, 0);
    assert_lacks(left, "sys_path_");
}

void add_syscall_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "syscalls");

    tcase_add_test(tests, a_call_has_events_of_its_own_and_is_written_as_a_slice);
    tcase_add_test(tests, a_configuration_that_names_raw_syscalls_gets_them);
    tcase_add_test(tests, a_filter_on_the_result_applies_to_the_exit);
    tcase_add_test(tests, a_filter_applies_to_those_events_of_a_glob_that_have_its_field);
    tcase_add_test(tests, a_path_is_recorded_or_its_lack_is_told_once);
    tcase_add_test(tests, a_configuration_gets_no_paths_unless_it_asks);
    if (is_guest_or_skip("probes for paths"))
        tcase_add_test(tests, a_killed_sessions_path_probes_are_removed);
#ifdef __x86_64__
    add_32_bit_test(tests);
#endif
}
