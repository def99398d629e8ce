/* Kprobes and uprobes. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __aarch64__
#define FIRST_ARGUMENT "%x0"
#else
#define FIRST_ARGUMENT "%di"
#endif

/* Perfetto's kinds of kprobe event, as letters: begin, end and instant. */
static void assert_edges(const Trace *trace, const char *function, const char *expected)
{
    g_autoptr(GString) edges = g_string_new(NULL);

    FOR_EACH_EVENT (event, trace, "kprobe_event")
        if (event->pid == getpid() && strcmp(event_text(event, "name"), function) == 0)
            g_string_append_c(edges, "?BEI"[event_uint(event, "type") & 3]);
    ck_assert_str_eq(edges->str, expected);
}

static const struct trace_event *own_event(const Trace *trace, const char *name)
{
    FOR_EACH_EVENT (event, trace, name)
        if (event->pid == getpid())
            return event;
    ck_abort_msg("this process has no %s", name);
    return NULL;
}

static void open_missing_file(const char *path)
{
    ck_assert_int_lt(open(path, O_RDONLY), 0);
}

START_TEST(a_kprobe_is_a_named_slice_with_arguments_and_a_result)
{
    g_autoptr(Run) run = START_RECORDING(
        "-k", "do_sys_openat2 dfd=$arg1:s32 path=+0($arg2):ustring result=$retval:s64");

    open_missing_file("no such file");
    g_autoptr(Trace) trace = finish_recording(run);
    assert_edges(trace, "do_sys_openat2", "BE");
    ck_assert_int_eq(event_int(own_event(trace, "do_sys_openat2"), "dfd"), AT_FDCWD);
    ck_assert_str_eq(event_text(own_event(trace, "do_sys_openat2"), "path"), "no such file");
    ck_assert_int_eq(event_int(own_event(trace, "do_sys_openat2_return"), "result"), -ENOENT);
}

static const char *const lone_edges[] = {
    "'kprobe_events': [{'probe': 'do_sys_openat2', 'type': 'KPROBE_TYPE_KPROBE'}]",
    "'kprobe_events': [{'probe': 'do_sys_openat2', 'type': 'KPROBE_TYPE_KRETPROBE'}]",
};

START_TEST(a_probe_of_one_edge_is_an_instant)
{
    g_autoptr(Run) run = START_RECORDING("-c", config_file("", lone_edges[_i]));

    open_missing_file("missing");
    g_autoptr(Trace) trace = finish_recording(run);
    assert_edges(trace, "do_sys_openat2", "I");
}

START_TEST(a_kprobe_takes_a_filter_and_a_stack)
{
    g_autoptr(Run) run = START_RECORDING("-k", "do_sys_openat2 path=+0($arg2):ustring", "-f",
                                         "path == \"wanted\"", "-T");

    open_missing_file("unwanted");
    open_missing_file("wanted");
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_eq(trace_count(trace, "do_sys_openat2"), 1);
    ck_assert_uint_eq(trace_count(trace, "kernel_stack"), 1);
    assert_contains(event_text(own_event(trace, "kernel_stack"), "caller"), "sys_openat");
}

START_TEST(a_module_is_probed_and_named_in_stacks)
{
    g_autoptr(Run) insmod = RUN_PROGRAM("insmod", "/module.ko");

    assert_status(insmod, 0);
    /* Before Linux 5.16, a stack ends at a function that has a probe on its return. */
    g_autoptr(Run) run = START_RECORDING(
        "-k", "binfmt_misc:bm_fill_super", "-c",
        config_file("",
                    "'kprobe_events': [{'probe': 'd_alloc_name', 'type': 'KPROBE_TYPE_KPROBE'}],"
                    "'stack_events': ['d_alloc_name']"));
    ck_assert(mkdir("mount", 0700) == 0 && mount("none", "mount", "binfmt_misc", 0, NULL) == 0);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_edges(trace, "binfmt_misc:bm_fill_super", "BE");
    assert_contains(event_text(own_event(trace, "kernel_stack"), "caller"), "bm_fill_super");
}

START_TEST(bad_probes_are_refused_with_a_reason)
{
    assert_refused(2, "cannot probe no_such_function", "-k", "do_sys_openat2", "-k",
                   "no_such_function");
    assert_refused(2, "Invalid register name", "-k", "do_sys_openat2 value=%nothing");
    assert_refused(2, "No such file", "-u", "/missing:main");
    assert_refused(2, "no_such_function", "-u", "/proc/self/exe:no_such_function");
}

__attribute__((noinline)) static int add_one(int value)
{
    return value + 1;
}

START_TEST(a_uprobe_is_a_named_slice_with_arguments_and_a_result)
{
    int (*volatile const function)(int) = add_one;
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);

    ck_assert_int_eq(symlink(program, "a name with spaces"), 0);
    g_autoptr(Run) run = START_RECORDING(
        "-u", ("a name with spaces:add_one value=" FIRST_ARGUMENT ":s32 result=$retval:s32"));
    ck_assert_int_eq(function(-8), -7);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_edges(trace, "add_one", "BE");
    ck_assert_int_eq(event_int(own_event(trace, "add_one"), "value"), -8);
    ck_assert_int_eq(event_int(own_event(trace, "add_one_return"), "result"), -7);
}

START_TEST(a_uprobe_finds_a_function_of_a_stripped_library)
{
    g_autoptr(Run) run = START_RECORDING("-u", "/lib/libc.so.6:getppid");

    ck_assert_int_gt(getppid(), 0);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_edges(trace, "getppid", "BE");
}

START_TEST(a_glob_leaves_the_probes_of_another_session_alone)
{
    g_autoptr(Run) owner = START_RECORDING("-k", "do_sys_openat2");
    g_autoptr(Run) other = START_PROBESD("-o", "other", "-e", "*/*_openat2*");

    run_wait_for_file(other, "other");
    trace_free(finish_recording(owner));
    assert_lacks(owner->err, "cannot remove");
    assert_status(run_stop(other, SIGINT), 0);
}

void add_probe_tests(Suite *suite)
{
    if (!is_guest_or_skip("kprobes and uprobes"))
        return;
    TCase *tests = add_live_case(suite, "probes");

    tcase_add_test(tests, a_kprobe_is_a_named_slice_with_arguments_and_a_result);
    ADD_TABLE_TEST(tests, a_probe_of_one_edge_is_an_instant, lone_edges);
    tcase_add_test(tests, a_kprobe_takes_a_filter_and_a_stack);
    tcase_add_test(tests, a_module_is_probed_and_named_in_stacks);
    tcase_add_test(tests, bad_probes_are_refused_with_a_reason);
    tcase_add_test(tests, a_uprobe_is_a_named_slice_with_arguments_and_a_result);
    tcase_add_test(tests, a_uprobe_finds_a_function_of_a_stripped_library);
    tcase_add_test(tests, a_glob_leaves_the_probes_of_another_session_alone);
}
