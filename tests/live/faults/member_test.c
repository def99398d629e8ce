/* What a member of the daemon's group can make it spend. */
#include "live/faults/faults.h"

#include "live/daemon/bare_client.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* In a network namespace of the test's own, with nothing in it but this connection. */
static int new_lingering_socket(void)
{
    static const char page[4096];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};

    if (unshare(CLONE_NEWNET) != 0)
        return -1;
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(ioctl(server, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) ==
                  0 &&
              bind(server, (struct sockaddr *)&address, sizeof address) == 0 &&
              getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
              listen(server, 1) == 0 &&
              connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    while (send(client, page, sizeof page, MSG_DONTWAIT) > 0)
        continue;
    ck_assert_int_eq(
        setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 3600}, sizeof(struct linger)),
        0);
    return client;
}

START_TEST(descriptor_that_lingers_keeps_no_thread)
{
    g_autoptr(GBytes) list = request_of(CONTROL__VERB__LIST);
    const Run *daemon = START_PLAIN_DAEMON();
    const int socket = connect_bare();
    const int lingering = new_lingering_socket();

    if (lingering < 0) {
        say_skipped("a lingering socket needs a network namespace: %s", g_strerror(errno));
        return;
    }
    /* So that the daemon's is the last copy. */
    pause_program(daemon);
    ck_assert_int_eq(wire_send(socket, list, lingering), 0);
    close(lingering);
    kill(daemon->pid, SIGCONT);
    assert_next_outcome(socket, CONTROL__OUTCOME__DONE);
    assert_others_are_served();
    WAIT_UNTIL(process_figure(daemon->pid, "Threads:") == IDLE_THREADS);
}

START_TEST(slow_compression_is_for_root)
{
    static const char config[] = QUIET("'compression': {'zstd': {'level': 19}},");

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    assert_fails(member, create_session(member, config, PROBESD_TO_BUFFER, -1), EDQUOT,
                 "only root may use a zstd level");
    probesd_client_free(client_with(ROOT, config));
    probesd_client_free(client_with(MEMBER, QUIET("'compression': {'zstd': {'level': 3}},")));
}

START_TEST(lower_bound_counts_as_the_size_that_it_gives)
{
    START_DAEMON("--group", GROUP, "--max-memory", "32M");
    g_autoptr(Client) member = new_client(MEMBER);
    assert_fails(
        member,
        create_session(member,
                       SESSION_OF("", "'name': 'linux.ftrace', 'ftrace_config': "
                                      "{'buffer_size_kb': 1, 'buffer_size_lower_bound': true}"),
                       PROBESD_TO_BUFFER, -1),
        EDQUOT, "--max-memory");
}

START_TEST(each_further_snapshot_counts_as_a_ring)
{
    START_DAEMON("--group", GROUP, "--max-memory", "100M");
    g_autoptr(Client) first = client_with(
        MEMBER, SCRIPTED(NAMED("a") "'buffers': [{'size_kb': 32768}], 'flush_timeout_ms': 60000,",
                         ", 'flush': 'NEVER'"));
    g_autoptr(Client) second = new_client(MEMBER);

    probesd_client_set_blocking(first, false);
    ck_assert_int_eq(probesd_client_snapshot(first, create_file("first")), -EINPROGRESS);
    assert_ok(second, probesd_client_attach(second, "a"));
    assert_fails(second, probesd_client_snapshot(second, create_file("second")), EDQUOT,
                 "needs 32 MiB");
}

START_TEST(unheard_session_cannot_flood_the_log)
{
    Run *daemon = START_DAEMON("--group", GROUP);

    assert_outcome(
        RUN_CTL_AS(MEMBER, "record", "--name", "a", "--detach", "-o", "/dev/null", "-c",
                   session_file(SCRIPTED("'flush_period_ms': 1,", ", 'fail_in': 'flush'"))),
        0, "");
    run_wait_for_message(daemon, "further messages are left out");
    run_free(RUN_CTL("flush", "a"));
    run_stop(daemon, SIGTERM);
    ck_assert_str_eq(strstr(daemon->err, "further"), "further messages are left out\n");
}

START_TEST(member_stops_only_their_own_with_all)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) root = client_with(ROOT, QUIET(""));
    g_autoptr(Client) member = client_with(MEMBER, QUIET(""));

    assert_outcome(RUN_CTL_AS(MEMBER, "stop", "--all"), 0, "");
    assert_ok(member, probesd_client_wait(member, -1));
    ck_assert_uint_eq(count_sessions(root), 1);
}

START_TEST(member_cannot_outlast_roots_stop)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = client_with(
        MEMBER, SCRIPTED("'data_source_stop_timeout_ms': 4000000000,", ", 'stop': 'NEVER'"));

    assert_outcome(RUN_CTL("stop", "--all"), 1, "root ended the session");
    assert_fails(member, probesd_client_wait(member, -1), EIO, "root ended the session");
}

void add_member_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_case(suite, "member"));

    tcase_add_test(tests, descriptor_that_lingers_keeps_no_thread);
    tcase_add_test(tests, slow_compression_is_for_root);
    tcase_add_test(tests, lower_bound_counts_as_the_size_that_it_gives);
    tcase_add_test(tests, each_further_snapshot_counts_as_a_ring);
    tcase_add_test(tests, unheard_session_cannot_flood_the_log);
    tcase_add_test(tests, member_stops_only_their_own_with_all);
    if (is_long_run())
        tcase_add_test(tests, member_cannot_outlast_roots_stop);
}
