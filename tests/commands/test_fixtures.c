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

void add_tests(Suite *suite)
{
    glob_t archives = find_archives();

    tcase_add_loop_test(add_case(suite, "fixtures"), every_field_matches_libtraceevent, 0,
                        (int)archives.gl_pathc);
    globfree(&archives);
}
