/* CPUs that are offline, come and go, are isolated, or are very many. */
#include "live/ftrace/in_process.h"
#include "live/ftrace/interceptor.h"
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include "lib/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MANY_CPUS = 512,
    USUAL_DESCRIPTOR_LIMIT = 1024,
    CALLS_FOR_EACH_UNPLUGGING = 2000,
    SLOW_CALL_US = 1000,
};

static void set_online(int cpu, bool is_online)
{
    g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%d/online", cpu);

    kernel_write(path, is_online ? "1" : "0");
}

static void make_call_on(int cpu)
{
    move_to_cpu(cpu);
    make_call(cpu);
    move_to_cpu(0);
}

static void assert_calls_on_their_cpus(const Trace *trace, const char *expected)
{
    assert_calls(trace, expected);
    FOR_EACH_EVENT (event, trace, CALL_EVENT)
        ck_assert_int_eq(call_number(event), event->cpu);
}

/* Returns 0 if the CPU has no reader. */
static pid_t reader_of(const Run *run, int cpu)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/task", run->pid);
    g_autofree char *wanted = g_strdup_printf("probesd-cpu%d\n", cpu);
    g_autoptr(GPtrArray) threads = directory_list(AT_FDCWD, directory);

    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *path = g_build_filename(directory, threads->pdata[i], "comm", NULL);
        g_autofree char *name = file_read(AT_FDCWD, path);

        if (g_strcmp0(name, wanted) == 0)
            return (pid_t)strtol(threads->pdata[i], NULL, 10);
    }
    return 0;
}

START_TEST(a_cpu_that_comes_online_is_read)
{
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    set_online(GUEST_LATE_CPU, true);
    make_call_on(GUEST_LATE_CPU);
    WAIT_UNTIL(reader_of(run, GUEST_LATE_CPU));
    set_online(GUEST_LATE_CPU, false);
    make_call_on(1);
    set_online(GUEST_LATE_CPU, true);
    make_call_on(GUEST_LATE_CPU);
    set_online(GUEST_LATE_CPU, false);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls_on_their_cpus(trace, "3 1 3");
}

START_TEST(a_cpu_that_came_and_went_unnoticed_is_read)
{
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    pause_program(run);
    set_online(GUEST_LATE_CPU, true);
    make_call_on(GUEST_LATE_CPU);
    set_online(GUEST_LATE_CPU, false);
    kill(run->pid, SIGCONT);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls_on_their_cpus(trace, "3");
}

static void *call_and_unplug(void *is_done)
{
    const int rounds = is_long_run() ? 40 : 3;

    for (int round = 0; round < rounds; round++) {
        move_to_cpu(1);
        for (int i = 0; i < CALLS_FOR_EACH_UNPLUGGING; i++)
            make_call(round * CALLS_FOR_EACH_UNPLUGGING + i);
        set_online(1, false);
        set_online(1, true);
    }
    atomic_store((atomic_bool *)is_done, true);
    return GINT_TO_POINTER(rounds * CALLS_FOR_EACH_UNPLUGGING);
}

/* One flush follows another, so that the CPU and its reader go in the middle of some. */
START_TEST(a_cpu_that_goes_during_a_flush_loses_nothing)
{
    struct recorder *recorder = recorder_start("", "'ftrace_events': ['" CALL_EVENT "']");
    atomic_bool is_done = false;
    GThread *thread = g_thread_new("unplug", call_and_unplug, &is_done);
    int64_t next = 0;

    while (!atomic_load(&is_done))
        recorder_flush(recorder);
    const int made = GPOINTER_TO_INT(g_thread_join(thread));
    g_autoptr(Trace) trace = recorder_stop(recorder);
    FOR_EACH_EVENT (event, trace, CALL_EVENT)
        next += call_number(event) == next;
    ck_assert_int_eq(next, made);
    ck_assert_uint_eq(trace_count(trace, CALL_EVENT), (size_t)made);
    recorder_free(recorder);
}

START_TEST(a_gap_among_the_cpus_is_skipped)
{
    set_online(1, false);
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    make_call_on(0);
    make_call_on(GUEST_ISOLATED_CPU);
    run_stop(run, SIGINT);
    set_online(1, true);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls_on_their_cpus(trace, "0 2");
}

static void allow_every_cpu(void)
{
    cpu_set_t all;

    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

static bool may_run_on(pid_t thread, int cpu)
{
    cpu_set_t allowed;

    CPU_ZERO(&allowed);
    return !thread || sched_getaffinity(thread, sizeof allowed, &allowed) != 0 ||
           CPU_ISSET((size_t)cpu, &allowed);
}

START_TEST(an_isolated_cpu_is_read_from_elsewhere)
{
    g_autoptr(Run) run = await_recording(run_start(&(struct run_setup){.in_child = allow_every_cpu},
                                                   ARGUMENTS("-o", OUTPUT, "-e", CALL_EVENT)));

    WAIT_UNTIL(!may_run_on(reader_of(run, GUEST_ISOLATED_CPU), GUEST_ISOLATED_CPU));
    WAIT_UNTIL(!may_run_on(reader_of(run, 1), 0));
    make_call_on(GUEST_ISOLATED_CPU);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls_on_their_cpus(trace, "2");
}

static void pretend_online(const char *list)
{
    write_file("online", list);
    ck_assert_int_eq(mount("online", "/sys/devices/system/cpu/online", NULL, MS_BIND, NULL), 0);
}

static void pretend_many_cpus(void)
{
    g_autofree char *list = g_strdup_printf("0-%d\n", MANY_CPUS - 1);

    pretend_online(list);
}

START_TEST(the_default_buffers_keep_to_a_budget)
{
    pretend_many_cpus();
    g_autoptr(Run) run = RUN_PROBESD("--dry-run", "-e", CALL_EVENT);
    const uint64_t size_kb = sum_matches(run->err, "buffer_size_kb to ([0-9]+)");

    assert_status(run, 0);
    ck_assert_uint_gt(size_kb, 0);
    ck_assert_uint_le(size_kb * MANY_CPUS, (uint64_t)512 * 1024);
    assert_refused(2, "half of this machine's memory", "-e", CALL_EVENT, "-b", "64G", "--dry-run");
}

START_TEST(more_cpus_than_perfetto_takes_are_warned_of)
{
    pretend_online("0,1024\n");
    g_autoptr(Run) run = RUN_PROBESD("--dry-run", "-e", CALL_EVENT);

    assert_status(run, 0);
    assert_contains(run->err, "-M 0-1023");
}

static GBytes *page_with_one_marker(void)
{
    g_autofree char *path =
        g_strdup_printf(TRACEFS "/" FOREIGN "/per_cpu/cpu%d/trace_pipe_raw", usable_cpu(0));
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = g_malloc(size);

    foreign_instance_create();
    move_to_cpu(usable_cpu(0));
    kernel_append(FOREIGN "/trace_marker", "everywhere");
    allow_every_cpu();
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ck_assert_int_eq(read(fd, page, size), (ssize_t)size);
    close(fd);
    foreign_instance_remove();
    return g_bytes_new_take(page, size);
}

/* A pipe, because unlike a file it is not ready once it is empty. It stays open until the test
 * ends. */
static void make_fake_buffer(int cpu, GBytes *page)
{
    g_autofree char *directory = g_strdup_printf("fake/instances/many/per_cpu/cpu%d", cpu);
    g_autofree char *path = g_build_filename(directory, "trace_pipe_raw", NULL);

    ck_assert(g_mkdir_with_parents(directory, 0700) == 0 && mkfifo(path, 0600) == 0);
    ck_assert_int_eq(
        write(open(path, O_RDWR | O_CLOEXEC), g_bytes_get_data(page, NULL), g_bytes_get_size(page)),
        (ssize_t)g_bytes_get_size(page));
}

/* Every CPU of its instance "many" holds that page. */
static void make_fake_tracefs(GBytes *page, int cpu_count)
{
    static const char *const copied[] = {"events/header_page", "events/ftrace/print/format",
                                         "events/ftrace/bprint/format",
                                         "events/ftrace/bputs/format"};

    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++) {
        g_autofree char *text = kernel_read(copied[i]);
        g_autofree char *path = g_build_filename("fake", copied[i], NULL);

        write_file(path, text);
    }
    write_file("fake/instances/many/trace_clock", "[boot]\n");
    write_file("fake/instances/many/tracing_on", "1\n");
    for (int cpu = 0; cpu < cpu_count; cpu++)
        make_fake_buffer(cpu, page);
}

static const char *fake_session(void)
{
    return config_file("'data_source_stop_timeout_ms': 120000",
                       ONLY_MARKERS ", 'tracefs_path': 'fake', 'instance_name': 'many',"
                                    "'preserve_ftrace_buffer': true");
}

static void lower_descriptor_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = USUAL_DESCRIPTOR_LIMIT;
    setrlimit(RLIMIT_NOFILE, &limit);
}

START_TEST(five_hundred_and_twelve_cpus_fit_the_usual_descriptor_limit)
{
    g_autoptr(GBytes) page = page_with_one_marker();
    bool is_seen[MANY_CPUS] = {false};

    make_fake_tracefs(page, MANY_CPUS);
    pretend_many_cpus();
    g_autoptr(Trace) trace =
        record_to_end(run_start(&(struct run_setup){.in_child = lower_descriptor_limit},
                                ARGUMENTS("-o", OUTPUT, "-t", "1ms", "-c", fake_session())));
    ck_assert_uint_eq(trace_count(trace, "print"), MANY_CPUS);
    FOR_EACH_EVENT (event, trace, "print") {
        ck_assert(event->cpu < MANY_CPUS && !is_seen[event->cpu]);
        is_seen[event->cpu] = true;
    }
}

/* Notes when the last buffer was opened. */
static int open_buffers_slowly(enum call_kind kind, const char *path, void *ready)
{
    if (kind == CALL_OPENS && g_str_has_suffix(path, "/trace_pipe_raw")) {
        g_usleep(SLOW_CALL_US);
        *(int64_t *)ready = g_get_monotonic_time();
    }
    return 0;
}

START_TEST(the_duration_counts_from_the_end_of_a_slow_set_up)
{
    g_autoptr(GBytes) page = page_with_one_marker();
    int64_t ready = 0;

    make_fake_tracefs(page, MANY_CPUS);
    pretend_many_cpus();
    g_autoptr(Run) run = run_intercepted(
        ARGUMENTS("-o", OUTPUT, "-t", "500ms", "-c", fake_session()), open_buffers_slowly, &ready);
    ck_assert(ready && g_get_monotonic_time() - ready >= 500000);
    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace_count(trace, "print"), MANY_CPUS);
}

START_TEST(only_online_cpus_are_read_wherever_their_numbers_begin)
{
    g_autoptr(GBytes) page = page_with_one_marker();
    unsigned seen = 0;

    make_fake_tracefs(page, 8);
    ck_assert_int_eq(mkdir("fake/instances/many/per_cpu/cpu8", 0700), 0);
    pretend_online("4-5\n");
    g_autoptr(Run) run = START_RECORDING("-c", fake_session());

    ck_assert(file_append(AT_FDCWD, "online", ",7"));
    WAIT_UNTIL(reader_of(run, 7));
    g_autoptr(Trace) trace = finish_recording(run);
    FOR_EACH_EVENT (event, trace, "print")
        seen |= 1U << event->cpu;
    ck_assert_uint_eq(seen, 1U << 4 | 1U << 5 | 1U << 7);
}

void add_cpu_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "cpus");

    tcase_add_test(tests, the_default_buffers_keep_to_a_budget);
    tcase_add_test(tests, more_cpus_than_perfetto_takes_are_warned_of);
    tcase_add_test(tests, five_hundred_and_twelve_cpus_fit_the_usual_descriptor_limit);
    if (wants_portable_cases())
        tcase_add_test(tests, only_online_cpus_are_read_wherever_their_numbers_begin);
    if (wants_portable_cases() && can_intercept_or_skip())
        tcase_add_test(tests, the_duration_counts_from_the_end_of_a_slow_set_up);
    if (!is_guest_or_skip("hot-plugged and isolated CPUs"))
        return;
    tcase_add_test(tests, an_isolated_cpu_is_read_from_elsewhere);
    tcase_add_test(tests, a_cpu_that_comes_online_is_read);
    tcase_add_test(tests, a_cpu_that_came_and_went_unnoticed_is_read);
    tcase_add_test(tests, a_cpu_that_goes_during_a_flush_loses_nothing);
    tcase_add_test(tests, a_gap_among_the_cpus_is_skipped);
}
