/* A disk that is full, or fills up. */
#include "live/faults/faults.h"

#include "live/ftrace/marks.h"

#include <sys/mount.h>

#define DISK "disk"
#define ON_DISK DISK "/" OUTPUT
#define BALLAST DISK "/ballast"
#define NO_SPACE "No space left on device"
#define RING "'buffers': [{'size_kb': 4096}],"
#define ROTATED "'rotate_size_bytes': 200000,"

enum {
    /* Slow enough for the kernel's buffer, even under a sanitizer. */
    PAUSE_US = 1000,
    MORE_THAN_FITS = 150000,
    MAX_IN_A_CHUNK = 256 * 1024 / 16,
};

static void mount_disk(void)
{
    ck_assert(mkdir(DISK, 0755) == 0 && mount("tmpfs", DISK, "tmpfs", 0, "size=1m") == 0);
}

static void fill_disk(void)
{
    static const char page[4096];
    const int fd = create_file(BALLAST);

    while (write(fd, page, sizeof page) > 0)
        continue;
    ck_assert_int_eq(errno, ENOSPC);
    close(fd);
}

static void make_calls(int count)
{
    for (int number = 0; number < count; number++)
        make_call(number);
}

/* Returns how many events it says that the disk took. */
static int64_t flood_until_it_fails(enum way way, const char *config)
{
    g_autoptr(Run) run = await_start(start_recorder(way, config, ON_DISK));
    Flood *flood = flood_start(PAUSE_US);

    run_wait(run);
    flood_stop(flood);
    assert_status(run, 1);
    assert_contains(run->err, NO_SPACE);
    return (int64_t)(sum_matches(run->err, " of ([0-9]+) events") -
                     sum_matches(run->err, "lost: about ([0-9]+) of"));
}

START_TEST(file_ends_where_the_disk_does)
{
    const int64_t told = flood_until_it_fails((enum way)_i, CALLS(""));
    g_autoptr(Trace) trace = trace_load_cut(ON_DISK);
    ck_assert_int_gt(follow_calls(trace, 0), 0);
    ck_assert_int_le(ABS(told - (int64_t)trace->events->len), MAX_IN_A_CHUNK);
}

START_TEST(every_rotated_file_opens)
{
    int64_t next = 0;

    ck_assert_int_eq(mount(NULL, DISK, NULL, MS_REMOUNT, "size=4m"), 0);
    flood_until_it_fails((enum way)_i, CALLS(ROTATED));
    g_autoptr(GPtrArray) paths = files_in(DISK);
    ck_assert_uint_gt(paths->len, 1);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(Trace) rotated = trace_load_cut(paths->pdata[i]);

        next = follow_calls(rotated, next);
    }
    ck_assert_int_gt(next, 0);
}

START_TEST(no_empty_rotated_file_is_left)
{
    g_autoptr(Run) run =
        await_start(start_recorder((enum way)_i, CALLS("'rotate_period_ms': 20,"), ON_DISK));
    struct stat status;

    fill_disk();
    assert_status(run_wait(run), 1);
    assert_contains(run->err, NO_SPACE);
    g_autoptr(GPtrArray) files = files_in(DISK);
    for (guint i = 0; i < files->len; i++)
        ck_assert(stat(files->pdata[i], &status) == 0 && status.st_size > 0);
}

START_TEST(ring_is_saved_as_far_as_it_fits)
{
    g_autoptr(Run) run = await_start(start_recorder((enum way)_i, CALLS(RING), ON_DISK));

    make_calls(MORE_THAN_FITS);
    assert_status(run_stop(run, SIGINT), 1);
    assert_contains(run->err, NO_SPACE);
    g_autoptr(Trace) trace = trace_load_cut(ON_DISK);
    ck_assert_uint_gt(trace_count(trace, CALL_EVENT), 0);
}

START_TEST(snapshot_that_does_not_fit_leaves_no_file_and_keeps_the_ring)
{
    g_autoptr(Run) run = await_start(start_recorder((enum way)_i, CALLS(RING), ON_DISK));

    make_calls(MORE_THAN_FITS);
    kill(run->pid, SIGUSR1);
    run_wait_for_message(run, NO_SPACE);
    if (_i == THROUGH_DAEMON)
        assert_outcome(RUN_CTL("snapshot", "a", "-o", (DISK "/asked")), 1, NO_SPACE);
    g_autoptr(GPtrArray) files = files_in(DISK);
    ck_assert_uint_eq(files->len, 1);

    ck_assert_int_eq(mount(NULL, DISK, NULL, MS_REMOUNT, "size=16m"), 0);
    kill(run->pid, SIGUSR1);
    run_wait_for_file(run, DISK "/out-0001.pftrace");
    g_autoptr(Trace) trace = trace_load(DISK "/out-0001.pftrace");
    ck_assert_uint_gt(trace_count(trace, CALL_EVENT), MORE_THAN_FITS / 2);
    run_stop(run, SIGINT);
}

START_TEST(start_on_a_full_disk_keeps_the_old_file)
{
    write_file(ON_DISK, "precious");
    fill_disk();
    assert_outcome(run_wait(start_recorder((enum way)_i, CALLS(""), ON_DISK)), 1, NO_SPACE);
    assert_outcome(run_wait(start_recorder((enum way)_i, CALLS(ROTATED), ON_DISK)), 1, NO_SPACE);
    g_autofree char *text = read_file(ON_DISK);
    g_autoptr(GPtrArray) files = files_in(DISK);
    ck_assert_str_eq(text, "precious");
    ck_assert_uint_eq(files->len, 2);
}

void add_disk_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "disk"));

    tcase_add_checked_fixture(tests, mount_disk, NULL);
    ADD_BOTH_WAYS(tests, file_ends_where_the_disk_does);
    ADD_BOTH_WAYS(tests, every_rotated_file_opens);
    ADD_BOTH_WAYS(tests, no_empty_rotated_file_is_left);
    ADD_BOTH_WAYS(tests, ring_is_saved_as_far_as_it_fits);
    ADD_BOTH_WAYS(tests, snapshot_that_does_not_fit_leaves_no_file_and_keeps_the_ring);
    ADD_BOTH_WAYS(tests, start_on_a_full_disk_keeps_the_old_file);
}
