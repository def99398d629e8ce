/* Each allocation of a session's set-up fails in turn. */
#include "live/faults/faults.h"

#include "live/ftrace/marks.h"

#define PLACE "place"
#define IN_PLACE PLACE "/" OUTPUT
#define PRECIOUS "precious"

enum {
    SHORT_RUN_TRIALS = 12,
    LONG_RUN_SECONDS = 4 * 3600,
};

static char *allocator;
static char failing[24];

static void preload(void)
{
    setenv("LD_PRELOAD", allocator, true);
    setenv("FAILING_ALLOCATION", failing, true);
}

static Run *record_failing(uint64_t allocation)
{
    g_snprintf(failing, sizeof failing, "%" G_GUINT64_FORMAT, allocation);
    write_file(IN_PLACE, PRECIOUS);
    return run_wait(run_start(&(struct run_setup){.in_child = preload},
                              ARGUMENTS("-c", "session.json", "--force", "-o", (IN_PLACE), "--",
                                        load_program(), "syscalls", "1")));
}

/* Returns what is wrong, or NULL. */
static const char *judge(const Run *run)
{
    g_autofree char *start = read_file(IN_PLACE);
    g_autoptr(GPtrArray) files = files_in(PLACE);
    const bool is_untouched = strcmp(start, PRECIOUS) == 0;

    if (count_own_instances())
        return "an instance is left";
    if (files->len != 1)
        return "a temporary file is left";
    /* pthread_create says EAGAIN. */
    if (run->status != 0 && !strstr(run->err, "memory") && !strstr(run->err, g_strerror(EAGAIN)))
        return "the cause is not named";
    if (is_untouched)
        return run->status ? NULL : "success without a trace";
    g_autoptr(Trace) trace = run->status ? trace_load_cut(IN_PLACE) : trace_load(IN_PLACE);
    if (run->status == 0 && trace_count(trace, "sys_enter_getppid") < usable_cpu_count())
        return "success without the events";
    return NULL;
}

static uint64_t from_environment(const char *name, uint64_t otherwise)
{
    return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

START_TEST(failed_allocation_is_survived_or_named)
{
    guint trials = 0;
    guint survived = 0;
    guint faults = 0;

    allocator = build_path("tests/live/faults/.libs/failing_allocator.so");
    session_file(SESSION_OF("", "'name': 'linux.ftrace', 'ftrace_config': {'buffer_size_kb': 64, "
                                "'ftrace_events': ['syscalls/sys_enter_getppid']}"));
    g_autoptr(Run) sound = record_failing(0);
    const uint64_t count = sum_matches(sound->err, "set up with ([0-9]+) allocations");
    assert_status(sound, 0);
    ck_assert_uint_gt(count, SHORT_RUN_TRIALS);

    const uint64_t first = from_environment("PROBESD_FIRST_ALLOCATION", 1);
    const uint64_t last = MIN(count, from_environment("PROBESD_LAST_ALLOCATION", count));
    const uint64_t stride = is_long_run() ? 1 : count / SHORT_RUN_TRIALS;
    /* Closer together at the end, where there is most to clean up. */
    for (uint64_t back = 0; back + first <= last; back += MIN(stride, back * 3 + 1), trials++) {
        g_autoptr(Run) run = record_failing(last - back);
        const char *fault = judge(run);

        survived += run->status == 0;
        faults += fault != NULL;
        if (fault)
            printf("allocation %s: %s; status %d: %s\n", failing, fault, run->status, run->err);
        fflush(stdout);
    }
    printf("%u of %" G_GUINT64_FORMAT " allocations failed in turn; %u were survived\n", trials,
           count, survived);
    ck_assert_uint_lt(survived, trials);
    ck_assert_uint_eq(faults, 0);
}

void add_allocation_tests(Suite *suite)
{
    if (IS_SANITIZED) {
        say_skipped("failing allocations: a sanitizer has its own allocator");
        return;
    }
    TCase *tests = add_live_case(suite, "allocation");

    if (is_long_run())
        tcase_set_timeout(tests, LONG_RUN_SECONDS);
    tcase_add_test(tests, failed_allocation_is_survived_or_named);
}
