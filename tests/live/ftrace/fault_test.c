/* Calls that fail, descriptors that run out, and signals at any moment. Each run either records all
 * that it should or names the cause, and none leaves anything in tracefs. */
#include "live/ftrace/interceptor.h"
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell asks for its parent as it starts. */
#define SHELL_EVENT "sys_enter_getppid"
#define ONE_EVENT(...)                                                                          \
    ARGUMENTS("-o", OUTPUT, "-b", "64", "--raw-pointers", "-F", "-e", SHELL_EVENT, __VA_ARGS__, \
              "--", "sh", "-c", ":")
#define FILTERED "-f", "common_pid > 0", "-T"

/* An errno that nothing else would give. */
#define PLANTED_ERROR EREMOTEIO

enum {
    LONG_TIMEOUT_SECONDS = 1200
};

static void assert_whole_or_explained(const Run *run, int cause, const char *fault)
{
    g_autoptr(Trace) trace = access(OUTPUT, F_OK) == 0 ? trace_load(OUTPUT) : NULL;
    const bool is_whole = run->status == 0 && trace && trace_count(trace, SHELL_EVENT) == 1;

    ck_assert_msg(run->status <= 2 && (is_whole || strstr(run->err, g_strerror(cause))),
                  "%s: status %d; stderr: %s", fault, run->status, run->err);
    unlink(OUTPUT);
}

static void reset_if_told(const Run *run)
{
    if (strstr(run->err, "run probesd --reset")) {
        g_autoptr(Run) reset = RUN_PROBESD("--reset");

        assert_status(reset, 0);
    }
}

struct planted_fault {
    enum call_kind kind;
    int calls_before;
    char *path; /* once it has struck */
};

static int fail_one_call(enum call_kind kind, const char *path, void *data)
{
    struct planted_fault *fault = data;

    if (kind != fault->kind || fault->calls_before-- != 0)
        return 0;
    fault->path = g_strdup(path);
    return PLANTED_ERROR;
}

static void fail_calls(enum call_kind kind, int stride, const char *const *arguments)
{
    g_autofree char *before = tracefs_state();
    int step = 0;

    for (;; step += is_long_run() ? 1 : stride) {
        struct planted_fault fault = {kind, step, NULL};
        g_autoptr(Run) run = run_intercepted(arguments, fail_one_call, &fault);
        g_autofree char *path = fault.path;

        if (!path) {
            assert_status(run, 0);
            break;
        }
        assert_whole_or_explained(run, PLANTED_ERROR, path);
        reset_if_told(run);
        g_autofree char *after = tracefs_state();
        ck_assert_msg(strcmp(before, after) == 0, "%s changed tracefs; stderr: %s", path, run->err);
    }
    ck_assert_int_gt(step, 10);
    say_rounds(step);
}

START_TEST(each_write_fails_in_a_private_instance)
{
    fail_calls(CALL_CHANGES, 1, ONE_EVENT(FILTERED));
}

START_TEST(each_open_fails_in_a_private_instance)
{
    fail_calls(CALL_OPENS, 9, ONE_EVENT(FILTERED));
}

static const struct {
    enum call_kind kind;
    int stride;
} borrowed_faults[] = {{CALL_CHANGES, 5}, {CALL_OPENS, 17}};

START_TEST(each_call_fails_in_a_named_instance)
{
    foreign_instance_create();
    fail_calls(borrowed_faults[_i].kind, borrowed_faults[_i].stride,
               ONE_EVENT(FILTERED, "-B", FOREIGN_NAME));
    foreign_instance_remove();
}

START_TEST(each_write_fails_with_probes_and_the_top_level)
{
    fail_calls(CALL_CHANGES, 1, ONE_EVENT("-k", "vfs_rmdir", "-g", "vfs_mkdir", "-l", "vfs_mkdir"));
}

static int fail_reads(enum call_kind kind, const char *path G_GNUC_UNUSED, void *data)
{
    int *left = data;

    return kind == CALL_TAKES_PAGES && (*left)-- > 0 ? ENOMEM : 0;
}

START_TEST(a_read_that_lacks_memory_is_not_taken_for_an_empty_buffer)
{
    g_autoptr(Run) passing = run_intercepted(ONE_EVENT(FILTERED), fail_reads, &(int){20});
    g_autoptr(Trace) trace = trace_load(OUTPUT);

    assert_status(passing, 0);
    ck_assert_uint_eq(trace_count(trace, SHELL_EVENT), 1);
    g_autoptr(Run) lasting = run_intercepted(ONE_EVENT(FILTERED), fail_reads, &(int){INT_MAX});
    assert_status(lasting, 1);
    assert_contains(lasting->err, g_strerror(ENOMEM));
    trace_free(trace_load(OUTPUT));
}

static void close_inherited_descriptors(void)
{
    closefrom(STDERR_FILENO + 1);
}

START_TEST(every_descriptor_limit_records_or_says_so)
{
    enum {
        /* With fewer, the dynamic loader gives up, or the plugins cannot be loaded. */
        FEWEST = 8
    };
    g_autofree char *probesd = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesd", NULL);
    g_autofree char *before = tracefs_state();
    const int stride = is_long_run() ? 1 : 1 + (int)usable_cpu_count() / 4;
    int limit = FEWEST;

    for (bool is_enough = false; !is_enough; limit += stride) {
        g_autofree char *script = g_strdup_printf("ulimit -n %d; exec \"$0\" -o " OUTPUT
                                                  " -b 64 -F -e " SHELL_EVENT " -T -- sh -c :",
                                                  limit);
        g_autoptr(Run) run = run_wait(
            run_start(&(struct run_setup){.program = "sh", .in_child = close_inherited_descriptors},
                      ARGUMENTS("-c", script, probesd)));

        is_enough = run->status == 0 && !*run->err;
        assert_whole_or_explained(run, EMFILE, script);
        assert_tracefs_is(before);
    }
    ck_assert_int_gt(limit, FEWEST + 4);
    say_rounds(limit - FEWEST);
}

static int64_t time_a_run(const char *const *arguments)
{
    const int64_t began = g_get_monotonic_time();
    g_autoptr(Run) run = run_wait(run_start(&(struct run_setup){0}, arguments));

    assert_status(run, 0);
    return g_get_monotonic_time() - began;
}

START_TEST(killed_at_random_moments)
{
    const char *const *arguments =
        ARGUMENTS("-o", OUTPUT, "-t", "50ms", "-b", "256", "-e", "raw_syscalls/*", "-c",
                  config_file("'flush_period_ms': 2", ""));
    g_autofree char *before = tracefs_state();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const double whole_us = (double)time_a_run(arguments);
    const int rounds = is_long_run() ? 150 : 4;

    for (int round = 0; round < rounds; round++) {
        unlink(OUTPUT);
        g_autoptr(Run) run = run_start(&(struct run_setup){0}, arguments);

        g_usleep((gulong)g_rand_double_range(random, 0, whole_us));
        run_stop(run, SIGKILL);
        if (access(OUTPUT, F_OK) == 0)
            trace_free(trace_load_cut(OUTPUT));
        g_autoptr(Run) reset = RUN_PROBESD("--reset");
        assert_status(reset, 0);
        assert_tracefs_is(before);
    }
    say_rounds(rounds);
}

/* From its first moment to its last, so through the set-up and the final flush too. */
static void stutter(pid_t pid, GRand *random)
{
    for (siginfo_t end = {0};
         waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid;) {
        g_usleep((gulong)g_rand_int_range(random, 0, 10000));
        kill(pid, SIGSTOP);
        g_usleep((gulong)g_rand_int_range(random, 0, 10000));
        kill(pid, SIGCONT);
    }
}

START_TEST(stopped_at_random_moments)
{
    const uint64_t count = 20000;
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int rounds = is_long_run() ? 60 : 2;

    for (int round = 0; round < rounds; round++) {
        g_autoptr(Run) run = START_PROBESD("-o", OUTPUT, "-c",
                                           config_file("", ONLY_MARKERS ", 'buffer_size_kb': 64"),
                                           "--", load_program(), "marks", text, (MARKER));

        stutter(run->pid, random);
        assert_status(run_wait(run), 0);
        assert_balance(run, count * usable_cpu_count());
    }
    say_rounds(rounds);
}

void add_fault_tests(Suite *suite)
{
    if (!wants_portable_cases())
        return;
    TCase *tests = add_live_case(suite, "faults");
    TCase *signals = add_live_case(suite, "signals");

    if (is_long_run()) {
        tcase_set_timeout(tests, LONG_TIMEOUT_SECONDS);
        tcase_set_timeout(signals, LONG_TIMEOUT_SECONDS);
    }
    tcase_add_test(tests, every_descriptor_limit_records_or_says_so);
    tcase_add_test(signals, killed_at_random_moments);
    if (has_markers_or_skip("stopping at random moments"))
        tcase_add_test(signals, stopped_at_random_moments);
    if (!can_intercept_or_skip())
        return;
    tcase_add_test(tests, each_write_fails_in_a_private_instance);
    tcase_add_test(tests, each_open_fails_in_a_private_instance);
    ADD_TABLE_TEST(tests, each_call_fails_in_a_named_instance, borrowed_faults);
    tcase_add_test(tests, a_read_that_lacks_memory_is_not_taken_for_an_empty_buffer);
    if (is_guest())
        tcase_add_test(tests, each_write_fails_with_probes_and_the_top_level);
}
