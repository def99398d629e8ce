/* Where tracefs is not as expected, the message gives the cause and the remedy. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <grp.h>
#include <linux/capability.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

/* In the test's namespace only. debugfs has a way into tracefs too. */
static void unmount_all_but(const char *kept)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    FILE *mounts = setmntent("/proc/self/mounts", "re");

    for (const struct mntent *entry; (entry = getmntent(mounts));)
        if ((strcmp(entry->mnt_type, "tracefs") == 0 || strcmp(entry->mnt_type, "debugfs") == 0) &&
            !g_str_has_suffix(entry->mnt_dir, kept))
            g_ptr_array_add(paths, g_strdup(entry->mnt_dir));
    endmntent(mounts);
    for (guint i = 0; i < paths->len; i++)
        umount2(paths->pdata[i], MNT_DETACH);
}

START_TEST(missing_and_mounted_where_nobody_sees_it)
{
    unmount_all_but("/nothing");
    g_autofree char *before = read_file("/proc/self/mountinfo");
    g_autoptr(Trace) trace = RECORD("-F", "-e", "sched_process_exec", "--", "sh", "-c",
                                    "cat /proc/self/mountinfo >seen");
    g_autofree char *seen = read_file("seen");
    g_autofree char *after = read_file("/proc/self/mountinfo");

    ck_assert_uint_gt(trace_count(trace, "sched_process_exec"), 0);
    ck_assert(strcmp(seen, before) == 0 && strcmp(after, before) == 0);
}

static void drop_right_to_mount(void)
{
    if (prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN) != 0)
        _exit(EXIT_FAILURE);
}

START_TEST(missing_without_the_right_to_mount)
{
    unmount_all_but("/nothing");
    assert_refusal(run_wait(run_start(&(struct run_setup){.in_child = drop_right_to_mount},
                                      ARGUMENTS("-o", "refused", "-t", "1ms", "-e", CALL_EVENT))),
                   1, "CAP_SYS_ADMIN");
}

START_TEST(read_only)
{
    unmount_all_but(TRACEFS);
    /* MS_BIND keeps it to this mount, and off the filesystem that everybody shares. */
    ck_assert_int_eq(mount(NULL, TRACEFS, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL), 0);
    assert_refused(1, "remount,rw", "-e", CALL_EVENT);
}

START_TEST(empty)
{
    unmount_all_but(TRACEFS);
    ck_assert_int_eq(mount("tmpfs", TRACEFS, "tmpfs", 0, NULL), 0);
    assert_refused(1, "lockdown", "-e", CALL_EVENT);
}

static void become_nobody(void)
{
    if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
        _exit(EXIT_FAILURE);
}

START_TEST(forbidden)
{
    /* The build may be where only its owner can reach. */
    g_autofree char *prefix = g_path_get_dirname(g_getenv("PROBESD_BINDIR"));

    ck_assert(mkdir("prefix", 0755) == 0 && mount(prefix, "prefix", NULL, MS_BIND, NULL) == 0);
    assert_refusal(run_wait(run_start(&(struct run_setup){.program = "prefix/bin/probesd",
                                                          .in_child = become_nobody},
                                      ARGUMENTS("-o", "-", "-t", "1ms", "-e", CALL_EVENT))),
                   1, "with sudo");
}

START_TEST(elsewhere)
{
    ck_assert(mkdir("else where", 0700) == 0 &&
              mount(TRACEFS, "else where", NULL, MS_BIND, NULL) == 0);
    unmount_all_but("/else where");
    g_autoptr(Run) run = START_RECORDING("-e", CALL_EVENT);

    make_call(1);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_calls(trace, "1");
}

START_TEST(a_failed_start_leaves_an_existing_file)
{
    write_file(OUTPUT, "precious");
    g_autoptr(Run) run = RUN_PROBESD("--force", "-o", OUTPUT, "-e", CALL_EVENT, "-f", "fd ==");
    g_autofree char *content = read_file(OUTPUT);

    assert_status(run, 2);
    ck_assert_str_eq(content, "precious");
}

void add_mount_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "mounts");

    tcase_add_test(tests, missing_and_mounted_where_nobody_sees_it);
    tcase_add_test(tests, missing_without_the_right_to_mount);
    tcase_add_test(tests, read_only);
    tcase_add_test(tests, empty);
    tcase_add_test(tests, forbidden);
    tcase_add_test(tests, elsewhere);
    tcase_add_test(tests, a_failed_start_leaves_an_existing_file);
}
