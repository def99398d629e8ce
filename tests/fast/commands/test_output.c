/* Where the trace goes, and how a session ends. */
#include "scripted_session.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define STRANGER 54321

static void begin(void)
{
    g_unsetenv("SUDO_UID");
    g_unsetenv("SUDO_GID");
    write_session("", SCRIPTED(""));
}

static Run *record_to(const char *path, void (*in_child)(void))
{
    return run_wait(
        run_start(&(struct run_setup){.in_child = in_child}, ARGUMENTS(SESSION_FLAGS, "-o", path)));
}

static struct stat status_of(const char *path)
{
    struct stat status;

    ck_assert_int_eq(lstat(path, &status), 0);
    return status;
}

static void assert_holds(const char *path, const char *wanted)
{
    g_autofree char *text = read_file(path);

    ck_assert_str_eq(text, wanted);
}

START_TEST(a_trace_is_private_even_over_a_public_file)
{
    write_file(OUTPUT, "");
    umask(0);
    g_autoptr(Run) run = record_to(OUTPUT, NULL);

    assert_status(run, 0);
    ck_assert_uint_eq(status_of(OUTPUT).st_mode & 07777, 0600);
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

START_TEST(the_user_behind_sudo_owns_the_trace)
{
    g_setenv("SUDO_UID", G_STRINGIFY(STRANGER), true);
    g_setenv("SUDO_GID", "777", true);
    g_autoptr(Run) run = record_to(OUTPUT, NULL);

    assert_status(run, 0);
    ck_assert_uint_eq(status_of(OUTPUT).st_uid, STRANGER);
    ck_assert_uint_eq(status_of(OUTPUT).st_gid, 777);
}
END_TEST

START_TEST(the_default_name_overwrites_nothing)
{
    write_file("trace.pftrace", "old");
    g_autoptr(Run) run = RUN_PROBESD(SESSION_FLAGS);

    assert_status(run, 0);
    assert_holds("trace.pftrace", "old");
    assert_steps("trace-2.pftrace", "steps", "start stop");
}
END_TEST

/* Root obeys permissions without this capability, and other users never had it. */
static void obey_permissions(void)
{
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
}

static const char *const unwritable[][2] = {
    {"missing/out", "No such file"},         {"plugins", "Is a directory"},
    {"session.json/out", "Not a directory"}, {"locked/out", "Permission denied"},
    {"read-only", "Permission denied"},
};

START_TEST(an_unwritable_output_gets_a_cause_and_a_remedy)
{
    ck_assert_int_eq(mkdir("locked", 0555), 0);
    write_file("read-only", "old");
    ck_assert_int_eq(chmod("read-only", 0444), 0);
    g_autoptr(Run) run = record_to(unwritable[_i][0], obey_permissions);

    assert_status(run, 1);
    assert_contains(run->err, unwritable[_i][0]);
    assert_contains(run->err, unwritable[_i][1]);
    assert_contains(run->err, "choose another place with -o");
    assert_holds("read-only", "old");
}
END_TEST

START_TEST(an_own_link_is_followed_and_kept)
{
    ck_assert_int_eq(symlink("target", OUTPUT), 0);
    g_autoptr(Run) run = record_to(OUTPUT, NULL);

    assert_status(run, 0);
    ck_assert(S_ISLNK(status_of(OUTPUT).st_mode));
    assert_steps("target", "steps", "start stop");
}
END_TEST

START_TEST(a_planted_link_is_refused)
{
    write_file("target", "precious");
    ck_assert_int_eq(symlink("target", OUTPUT), 0);
    ck_assert_int_eq(lchown(OUTPUT, STRANGER, STRANGER), 0);
    g_autoptr(Run) run = record_to(OUTPUT, NULL);

    assert_status(run, 1);
    assert_contains(run->err, "belongs to another user");
    assert_holds("target", "precious");
}
END_TEST

static const char *const names_of_stdout[] = {"-", "/dev/stdout"};

START_TEST(standard_output_holds_the_trace_alone)
{
    write_session("", ENDLESS);
    g_autoptr(Run) run =
        RUN_PROBESD(SESSION_FLAGS, "-o", names_of_stdout[_i], "--", "echo", "chatter");

    assert_status(run, 0);
    assert_contains(run->err, "chatter");
    write_bytes(OUTPUT, run->out, run->out_size);
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

static void write_to_closed_pipe(void)
{
    int ends[2];

    if (pipe(ends) == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
    }
}

static void limit_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 200, .rlim_max = 200});
}

static const struct {
    const char *path;
    void (*in_child)(void);
    const char *cause;
} failing_outputs[] = {
    {"-", write_to_closed_pipe, "Broken pipe"},
    {"/dev/full", NULL, "No space left"},
    {OUTPUT, limit_file_size, "File too large"},
};

START_TEST(a_failing_output_ends_the_session)
{
    write_session("", ENDLESS);
    g_autoptr(Run) run = record_to(failing_outputs[_i].path, failing_outputs[_i].in_child);

    assert_status(run, 1);
    assert_contains(run->err, "cannot write the trace");
    assert_contains(run->err, failing_outputs[_i].cause);
}
END_TEST

static const struct {
    const char *script;
    int status;
} commands[] = {{"exit 0", 0}, {"exit 7", 7}, {"kill -KILL $$", 128 + SIGKILL}};

START_TEST(the_session_ends_with_its_command_and_has_its_status)
{
    write_session("", ENDLESS);
    g_autoptr(Run) run =
        RUN_PROBESD(SESSION_FLAGS, "-o", OUTPUT, "--", "sh", "-c", commands[_i].script);

    assert_status(run, commands[_i].status);
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

START_TEST(a_missing_command_keeps_the_old_file)
{
    write_file(OUTPUT, "old");
    g_autoptr(Run) run = RUN_PROBESD(SESSION_FLAGS, "--force", "-o", OUTPUT, "--", "./missing");

    assert_status(run, 127);
    assert_contains(run->err, "cannot run ./missing: No such file");
    assert_holds(OUTPUT, "old");
}
END_TEST

START_TEST(the_duration_ends_the_session_and_its_command)
{
    write_session("", ENDLESS);
    g_autoptr(Run) run =
        RUN_PROBESD(SESSION_FLAGS, "-o", OUTPUT, "-t", "10ms", "--", "sleep", "999");

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "probesd: the time is up, so SIGTERM ends sleep\n");
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

static const int stop_signals[] = {SIGINT, SIGTERM};

START_TEST(a_signal_ends_with_a_whole_file)
{
    write_session("", SCRIPTED(", 'finish_after_flushes': -1, 'stop': 'LATER'"));
    g_autoptr(Run) run = START_PROBESD(SESSION_FLAGS, "-o", OUTPUT);

    run_wait_for_file(run, OUTPUT);
    run_stop(run, stop_signals[_i]);
    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(GPtrArray) steps = trace_track(trace, "steps");
    ck_assert_uint_eq(steps->len, 3);
}
END_TEST

START_TEST(a_killed_run_leaves_what_it_had_flushed)
{
    write_session("'flush_period_ms': 1, 'flush_timeout_ms': 1,",
                  SCRIPTED(", 'finish_after_flushes': -1, 'flush': 'NEVER'"));
    g_autoptr(Run) run = START_PROBESD(SESSION_FLAGS, "-o", OUTPUT);

    /* The second flush begins only when the first is in the file. */
    run_wait_for_message(run, "deadline of 1 ms\nprobesd: test.scripted: missed");
    run_stop(run, SIGKILL);
    g_autoptr(Trace) trace = trace_load_cut(OUTPUT);
    g_autoptr(GPtrArray) steps = trace_track(trace, "steps");
    ck_assert_uint_ge(steps->len, 1);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "output");

    tcase_add_checked_fixture(tests, begin, NULL);
    tcase_add_test(tests, a_trace_is_private_even_over_a_public_file);
    tcase_add_test(tests, the_default_name_overwrites_nothing);
    ADD_TABLE_TEST(tests, an_unwritable_output_gets_a_cause_and_a_remedy, unwritable);
    tcase_add_test(tests, an_own_link_is_followed_and_kept);
    ADD_TABLE_TEST(tests, standard_output_holds_the_trace_alone, names_of_stdout);
    ADD_TABLE_TEST(tests, a_failing_output_ends_the_session, failing_outputs);
    ADD_TABLE_TEST(tests, the_session_ends_with_its_command_and_has_its_status, commands);
    tcase_add_test(tests, a_missing_command_keeps_the_old_file);
    tcase_add_test(tests, the_duration_ends_the_session_and_its_command);
    ADD_TABLE_TEST(tests, a_signal_ends_with_a_whole_file, stop_signals);
    tcase_add_test(tests, a_killed_run_leaves_what_it_had_flushed);
    if (is_root_or_skip("making files of another user")) {
        tcase_add_test(tests, the_user_behind_sudo_owns_the_trace);
        tcase_add_test(tests, a_planted_link_is_refused);
    }
}
