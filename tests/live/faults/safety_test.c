/* The promises of privacy, for the files and the ways that the tests of single commands leave out.
 */
#include "live/faults/faults.h"

#define STRANGER 54321
#define PLACE "place"
#define IN_PLACE PLACE "/" OUTPUT
#define FIRST_ROTATED PLACE "/out-0001.pftrace"
#define ROTATED "'rotate_period_ms': 10,"
#define SNAPSHOTS                                                                           \
    "'buffers': [{'size_kb': 1024}], 'trigger_config': {'trigger_mode': 'CLONE_SNAPSHOT', " \
    "'triggers': [{'name': 'go'}]},"

static void begin(void)
{
    g_unsetenv("SUDO_UID");
    g_unsetenv("SUDO_GID");
    ck_assert_int_eq(mkdir(PLACE, 0755), 0);
}

static void act_under_sudo(void)
{
    g_setenv("SUDO_UID", G_STRINGIFY(STRANGER), true);
    g_setenv("SUDO_GID", G_STRINGIFY(STRANGER), true);
}

static void assert_all_private(uid_t owner)
{
    g_autoptr(GPtrArray) files = files_in(PLACE);
    struct stat status;

    ck_assert_uint_gt(files->len, 0);
    for (guint i = 0; i < files->len; i++) {
        ck_assert_int_eq(lstat(files->pdata[i], &status), 0);
        ck_assert_uint_eq(status.st_mode, S_IFREG | 0600);
        ck_assert_uint_eq(status.st_uid, owner);
        ck_assert_uint_eq(status.st_gid, owner);
    }
}

static const char *const series[] = {
    HELLO(ROTATED),
    HELLO(SNAPSHOTS),
    HELLO("'buffers': [{'size_kb': 1024}],"),
};

static void record_series(Run *run)
{
    kill(await_start(run)->pid, SIGUSR1);
    run_wait_for_file(run, FIRST_ROTATED);
    assert_outcome(run_stop(run, SIGINT), 0, "");
}

START_TEST(series_is_private_to_the_user_behind_sudo)
{
    install_test_plugin("tests/live/daemon", "hello");
    act_under_sudo();
    record_series(start_recorder(ONE_SHOT, series[_i], IN_PLACE));
    assert_all_private(STRANGER);
}

START_TEST(daemons_series_is_private_to_the_user_behind_the_clients_sudo)
{
    START_PLAIN_DAEMON();
    act_under_sudo();
    Run *run = start_recorder(THROUGH_DAEMON, series[_i], IN_PLACE);
    if (strstr(series[_i], "buffers")) {
        await_start(run);
        CTL_OK("snapshot", "a", "-o", (PLACE "/asked"));
    }
    record_series(run);
    assert_all_private(STRANGER);
}

START_TEST(user_behind_the_daemons_sudo_gets_nothing)
{
    act_under_sudo();
    START_PLAIN_DAEMON();
    g_unsetenv("SUDO_UID");
    record_series(start_recorder(THROUGH_DAEMON, HELLO(ROTATED), IN_PLACE));
    assert_all_private(0);
}

static void plant_link(const char *target, const char *path)
{
    ck_assert(symlink(target, path) == 0 && lchown(path, STRANGER, STRANGER) == 0);
}

START_TEST(planted_links_lead_nowhere)
{
    write_file("target", "precious");
    plant_link("../target", IN_PLACE);
    plant_link(PLACE, "detour");
    plant_link("../target", PLACE "/series-0001.pftrace");
    assert_outcome(run_wait(start_recorder((enum way)_i, QUIET(""), IN_PLACE)), 1, "another user");
    assert_outcome(run_wait(start_recorder((enum way)_i, QUIET(ROTATED), "detour/a")), 1,
                   "another user");

    g_autoptr(Run) run = start_recorder((enum way)_i, QUIET(ROTATED), PLACE "/series");
    run_wait_for_file(await_start(run), PLACE "/series-0003.pftrace");
    assert_status(run_stop(run, SIGINT), 0);
    g_autofree char *text = read_file(PLACE "/series-0001.pftrace");
    ck_assert_str_eq(text, "precious");
}

static const char *const process_sources[] = {
    SESSION_OF("", "'name': 'linux.process_stats', 'process_stats_config': "
                   "{'scan_all_processes_on_start': true}"),
    SESSION_OF("", "'name': 'linux.process_stats', 'process_stats_config': "
                   "{'scan_all_processes_on_start': true, 'record_arguments': true}"),
};

START_TEST(arguments_of_live_processes_need_asking)
{
    g_autofree char *bytes = NULL;
    gsize size;

    assert_outcome(RUN_PROBESD("-c", session_file(process_sources[_i]), "-o", OUTPUT, "--", "sh",
                               "-c", "sleep 0.1; :", "the-password"),
                   0, "");
    ck_assert(g_file_get_contents(OUTPUT, &bytes, &size, NULL));
    ck_assert_int_eq(memmem(bytes, size, "the-password", strlen("the-password")) != NULL, _i);
}

void add_safety_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "safety"));

    tcase_add_checked_fixture(tests, begin, NULL);
    ADD_TABLE_TEST(tests, series_is_private_to_the_user_behind_sudo, series);
    ADD_TABLE_TEST(tests, daemons_series_is_private_to_the_user_behind_the_clients_sudo, series);
    tcase_add_test(tests, user_behind_the_daemons_sudo_gets_nothing);
    ADD_BOTH_WAYS(tests, planted_links_lead_nowhere);
    ADD_TABLE_TEST(tests, arguments_of_live_processes_need_asking, process_sources);
}
