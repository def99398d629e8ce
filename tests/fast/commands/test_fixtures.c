/* Recordings of real kernels, judged by libtraceevent. $PROBESD_SNAPSHOTS may hold a pattern for
 * other archives to judge instead. */
#include "support/differential.h"
#include "support/test.h"

#include <glob.h>

static glob_t find_archives(void)
{
    g_autofree char *bundled = source_path("tests/fixtures/*.tar.xz");
    const char *chosen = g_getenv("PROBESD_SNAPSHOTS");
    glob_t found;

    /* With no match the pattern itself is the one result, and its test fails. */
    glob(chosen ? chosen : bundled, GLOB_NOCHECK, NULL, &found);
    return found;
}

/* An archive holds the snapshot's files, or one directory with them. */
static char *unpack(const char *archive)
{
    g_autoptr(Run) tar = RUN_PROGRAM("tar", "--no-same-owner", "-xJf", archive);
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);

    assert_status(tar, 0);
    return g_strdup(g_file_test("events", G_FILE_TEST_IS_DIR) ? "." : g_dir_read_name(entries));
}

START_TEST(every_field_matches_libtraceevent)
{
    glob_t archives = find_archives();
    g_autofree char *snapshot = unpack(archives.gl_pathv[_i]);

    globfree(&archives);
    ck_assert_uint_gt(assert_replay_matches_libtraceevent(snapshot), 0);
}
END_TEST

/* These files never change: they stand for what users have saved. */
START_TEST(what_the_first_release_saved_still_opens)
{
    g_autofree char *trace_path = source_path("tests/released/format-1/trace.pftrace");
    g_autofree char *config_path = source_path("tests/released/format-1/session.json");
    g_autoptr(Trace) trace = trace_load(trace_path);
    g_autoptr(Run) run = RUN_PROBESD("-c", config_path, "--print-config");

    ck_assert_uint_eq(trace->summary.unreadable_events, 0);
    ck_assert_uint_eq(trace_count(trace, NULL), 10030); /* as Perfetto counts them */
    assert_status(run, 0);
}
END_TEST

void add_tests(Suite *suite)
{
    glob_t archives = find_archives();

    tcase_add_loop_test(add_case(suite, "fixtures"), every_field_matches_libtraceevent, 0,
                        (int)archives.gl_pathc);
    globfree(&archives);
    tcase_add_test(add_case(suite, "released"), what_the_first_release_saved_still_opens);
}
