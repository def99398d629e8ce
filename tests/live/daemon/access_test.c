/* What users other than root may do. */
#include "live/daemon/fixture.h"

#include <sys/socket.h>

#define FTRACE(options) SESSION_OF("", "'name': 'linux.ftrace', 'ftrace_config': {" options "}")

static void assert_kept_out(enum user user, const char *reason)
{
    g_autoptr(Client) client = probesd_client_new();

    assert_fails(client, connect_as(client, user), EACCES, "cannot connect");
    assert_outcome(RUN_CTL_AS(user, "sessions"), 1, "only root and the daemon's --group");
    /* The credentials count, whatever the socket's mode. */
    ck_assert_int_eq(chmod(SOCKET, 0666), 0);
    assert_fails(client, connect_as(client, user), EACCES, reason);
    assert_outcome(RUN_CTL_AS(user, "sessions"), 1, reason);
}

START_TEST(without_a_group_only_root_connects)
{
    START_PLAIN_DAEMON();
    assert_kept_out(MEMBER, "has no --group");
}

START_TEST(outsider_is_kept_out)
{
    START_DAEMON("--group", GROUP);
    assert_kept_out(OUTSIDER, "members of the group " GROUP);
}

START_TEST(users_reach_only_their_own_sessions)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = client_with(MEMBER, QUIET(NAMED("a")));
    g_autoptr(Client) other = new_client(PRIMARY_MEMBER);
    g_autoptr(Client) root = new_client(ROOT);

    ck_assert_uint_eq(count_sessions(other), 0);
    assert_fails(other, probesd_client_attach(other, "a"), ESRCH, "no session");
    assert_fails(other, probesd_client_attach(other, "1"), ESRCH, "no session");
    assert_fails(other, probesd_client_trigger(other, "go"), ESRCH, "none of your");
    assert_outcome(RUN_CTL_AS(PRIMARY_MEMBER, "stop", "a"), 1, "no session");

    assert_ok(other, create_session(other, QUIET(NAMED("a")), PROBESD_TO_BUFFER, -1));
    ck_assert_uint_eq(count_sessions(member), 1);
    ck_assert_uint_eq(count_sessions(root), 2);
    assert_fails(root, probesd_client_attach(root, "a"), EINVAL, "give its number");
    CTL_OK("stop", "1");
    assert_ok(member, probesd_client_wait(member, -1));
    ck_assert_uint_eq(count_sessions(other), 1);
}

static const char *const for_root[] = {
    SESSION_OF("", "'name': 'linux.kmsg'"),
    SESSION_OF("", "'name': 'linux.inode_file_map'"),
    SESSION_OF("", "'name': 'linux.process_stats', "
                   "'process_stats_config': {'record_arguments': true}"),
    FTRACE("'raw_pointers': true"),
    FTRACE("'kprobe_events': [{'probe': 'vfs_read', 'arguments': 'a=$arg1'}]"),
    FTRACE("'uprobe_events': [{'path': 'program', 'probe': 'main'}]"),
    FTRACE("'replay': 'snapshot'"),
    FTRACE("'tracefs_path': 'tracefs'"),
    FTRACE("'instance_name': 'other'"),
};

START_TEST(far_reaching_option_is_for_root)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    g_autoptr(Client) root = new_client(ROOT);
    g_autofree char *config = json_of(for_root[_i]);

    assert_fails(member, create_session(member, config, PROBESD_TO_BUFFER, -1), EINVAL,
                 "only root");
    assert_ok(root, probesd_client_validate(root, config, NULL, NULL));
}

START_TEST(member_cannot_borrow_roots_writes)
{
    const int set_id = create_file("set-id");
    int datagrams[2];

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    ck_assert(fchmod(set_id, 04600) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) == 0);
    const int outputs[] = {set_id, datagrams[0], open("/proc/self/comm", O_WRONLY),
                           open("/dev/zero", O_WRONLY)};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        assert_fails(member, create_session(member, QUIET(""), PROBESD_TO_FD, outputs[i]), EACCES,
                     "only root may send");
    assert_ok(member,
              create_session(member, QUIET(""), PROBESD_TO_FD, open("/dev/null", O_WRONLY)));
}

START_TEST(series_is_written_with_the_users_rights)
{
    struct stat status;

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    ck_assert_int_eq(mkdir("rotated", 0755), 0);
    const int directory = open("rotated", O_PATH);
    assert_fails(
        member,
        create_session(member, QUIET("'rotate_period_ms': 1000,"), PROBESD_TO_DIRECTORY, directory),
        EIO, "Permission denied");
    ck_assert_int_eq(chown("rotated", MEMBER, MEMBER), 0);
    assert_ok(member, create_session(member, QUIET("'rotate_period_ms': 1000,"),
                                     PROBESD_TO_DIRECTORY, directory));
    assert_ok(member, probesd_client_stop(member));
    g_autoptr(GDir) files = g_dir_open("rotated", 0, NULL);
    const char *name = g_dir_read_name(files);
    ck_assert(name && fstatat(directory, name, &status, 0) == 0 && status.st_uid == MEMBER);
}

START_TEST(one_user_cannot_take_all)
{
    g_autoptr(GPtrArray) crowd =
        g_ptr_array_new_with_free_func((GDestroyNotify)probesd_client_free);

    START_DAEMON("--group", GROUP, "--max-sessions", "2");
    g_autoptr(Client) first = client_with(MEMBER, QUIET(""));
    g_autoptr(Client) second = new_client(MEMBER);
    assert_fails(second, create_session(second, QUIET(""), PROBESD_TO_BUFFER, -1), EDQUOT,
                 "your limit of 1 sessions");
    while (crowd->len < 254)
        g_ptr_array_add(crowd, new_client(MEMBER));
    g_autoptr(Client) last = probesd_client_new();
    assert_fails(last, connect_as(last, MEMBER), EDQUOT, "256 connections");
    probesd_client_free(client_with(PRIMARY_MEMBER, QUIET("")));
    assert_ok(first, probesd_client_stop(first));
}

static void note_message(void *messages, bool is_warning G_GNUC_UNUSED, const char *text)
{
    g_string_append(messages, text);
}

START_TEST(command_must_be_the_clients_child)
{
    g_autoptr(GString) messages = g_string_new(NULL);
    g_autofree char *config = json_of(QUIET(""));
    const struct probesd_session_request request = {
        .size = sizeof request, .config = config, .command_pid = getppid()};

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    probesd_client_on_message(member, note_message, messages);
    assert_ok(member, probesd_client_check(member, &request));
    assert_contains(messages->str, "not a child of this client");
}

void add_access_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "access"));

    tcase_add_test(tests, without_a_group_only_root_connects);
    tcase_add_test(tests, outsider_is_kept_out);
    tcase_add_test(tests, users_reach_only_their_own_sessions);
    ADD_TABLE_TEST(tests, far_reaching_option_is_for_root, for_root);
    tcase_add_test(tests, member_cannot_borrow_roots_writes);
    tcase_add_test(tests, series_is_written_with_the_users_rights);
    tcase_add_test(tests, one_user_cannot_take_all);
    tcase_add_test(tests, command_must_be_the_clients_child);
}
