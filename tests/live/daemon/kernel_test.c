/* The daemon on this machine's kernel. */
#include "live/daemon/fixture.h"

#include "lib/files.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#define SMALL "'buffer_size_kb': 256, "
/* The daemon would keep an instance without a filter for half a minute. */
#define NEVER_WARM "'event_filters': [{'event': '" CALL_EVENT "', 'filter': 'fd > 0'}], "
#define CALLS(keys, options)                    \
    SESSION_OF(keys, "'name': 'linux.ftrace', " \
                     "'ftrace_config': {" options "'ftrace_events': ['" CALL_EVENT "']}")

enum {
    CROWD = 32,
    /* A sanitizer is slow, and needs no numbers to find a fault. */
    MANY_SESSIONS = IS_SANITIZED ? 100 : 1000,
    WARM_UP_SESSIONS = MANY_SESSIONS / 5,
    KERNEL_SESSION_PERIOD = 50,
    /* What the allocator keeps varies by a few chunks. */
    MEMORY_SLACK_KB = 512,
};

static const enum user users[] = {ROOT, MEMBER, PRIMARY_MEMBER};

START_TEST(probesctl_records_the_kernel)
{
    const enum user user = users[_i];
    struct stat status;

    START_DAEMON("--group", GROUP);
    assert_outcome(
        RUN_CTL_AS(user, "record", "-e", CALL_EVENT, "--name", "a", "--detach", "-o", OUTPUT), 0,
        "");
    make_call(1);
    assert_outcome(RUN_CTL_AS(user, "flush", "a"), 0, "");
    g_autoptr(Trace) flushed = trace_load_cut(OUTPUT);
    assert_calls(flushed, "1");
    make_call(2);
    assert_outcome(RUN_CTL_AS(user, "stop", "a"), 0, "");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    assert_calls(trace, "1 2");
    ck_assert(stat(OUTPUT, &status) == 0 && status.st_uid == user);
}

START_TEST(library_records_the_kernel)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) client = client_with(users[_i], CALLS(DEFERRED, ""));

    make_call(1);
    assert_ok(client, probesd_client_start(client));
    make_call(2);
    g_autoptr(Trace) trace = stop_and_load(client);
    assert_calls(trace, "2");
}

START_TEST(outsider_records_nothing)
{
    START_DAEMON("--group", GROUP);
    ck_assert_int_eq(chmod(SOCKET, 0666), 0);
    assert_outcome(RUN_CTL_AS(OUTSIDER, "record", "-e", CALL_EVENT, "-t", "1ms", "-o", OUTPUT), 1,
                   "members of the group");
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
}

START_TEST(member_gets_the_io_preset_without_paths)
{
    g_autofree char *path = source_path("schemas/presets/io.json");
    g_autofree char *preset = read_file(path);

    write_file("io.json", preset);
    ck_assert_int_eq(chmod("io.json", 0644), 0);
    START_DAEMON("--group", GROUP);
    assert_outcome(RUN_CTL_AS(MEMBER, "record", "-c", "io.json", "-F", "-o", OUTPUT, "--", "sh",
                              "-c", "exec 3</etc/passwd; read line <&3; sleep 0.3"),
                   0, "no names");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(Run) search = RUN_PROGRAM("grep", "-c", "/etc/passwd", OUTPUT);
    ck_assert_uint_gt(trace_count(trace, "sys_exit"), 0);
    ck_assert_str_eq(search->out, "0\n");
}

START_TEST(member_traces_a_command_alone)
{
    START_DAEMON("--group", GROUP);
    assert_outcome(RUN_CTL_AS(MEMBER, "record", "-e", "sched/sched_process_exec", "-F", "-o",
                              OUTPUT, "--", "true"),
                   0, "");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace_count(trace, "sched_process_exec"), 1);
}

/* Most share one ring, and each has a window of its own. Every fourth has a filter and so its own
 * ring, and another fourth asks for a second event, which the rest must not get. */
static Client *join_crowd(int number)
{
    g_autofree char *filter =
        g_strdup_printf("'event_filters': [{'event': '" CALL_EVENT "', 'filter': 'fd == %d'}], ",
                        FIRST_CALL + number);
    g_autofree char *config =
        g_strdup_printf(CALLS(DEFERRED, SMALL "%s"),
                        number % 4 == 0   ? filter
                        : number % 4 == 1 ? "'optional_events': ['syscalls/sys_exit_fchdir'], "
                                          : "");

    return client_with(users[(size_t)number % G_N_ELEMENTS(users)], config);
}

START_TEST(concurrent_sessions_get_their_own_events)
{
    Client *crowd[CROWD];
    Trace *traces[CROWD];

    START_DAEMON("--group", GROUP, "--max-memory", "4G");
    for (int i = 0; i < CROWD; i++)
        crowd[i] = join_crowd(i);
    for (int i = 0; i < CROWD; i++) {
        assert_ok(crowd[i], probesd_client_start(crowd[i]));
        make_call(i);
    }
    ck_assert_uint_eq(count_sessions(crowd[0]), CROWD);
    ck_assert_uint_eq(count_own_instances(), CROWD / 4 + 1);
    for (int i = 0; i < CROWD; i++) {
        traces[i] = stop_and_load(crowd[i]);
        make_call(CROWD + i);
    }
    for (int i = 0; i < CROWD; i++) {
        g_autoptr(GString) expected = g_string_new(NULL);

        for (int call = i; call < (i % 4 == 0 ? i + 1 : CROWD + i); call++)
            g_string_append_printf(expected, " %d", call);
        assert_calls(traces[i], expected->str + 1);
        ck_assert_int_eq(trace_count(traces[i], "sys_exit_fchdir") > 0, i % 4 == 1);
        trace_free(traces[i]);
        probesd_client_free(crowd[i]);
    }
}

START_TEST(stalled_stream_costs_its_ring_nothing)
{
    enum {
        BURSTS = IS_SANITIZED ? 30 : 100,
        BURST = 10000,
    };
    size_t kept = 0;

    START_PLAIN_DAEMON();
    g_autoptr(Client) healthy = client_with(ROOT, CALLS("", ""));
    g_autoptr(Client) stalled = new_client(ROOT);
    assert_ok(stalled,
              create_session(stalled, CALLS("'fail_on_loss': true,", ""), PROBESD_TO_STREAM, -1));
    ck_assert_uint_eq(count_own_instances(), 1);
    for (int burst = 0; burst < BURSTS; burst++) {
        for (int i = 0; i < BURST; i++)
            if (fchdir(FIRST_CALL) == 0)
                abort();
        assert_ok(healthy, probesd_client_flush(healthy));
    }
    assert_fails(stalled, probesd_client_stop(stalled), ENOBUFS, "lost");
    g_autoptr(Trace) trace = stop_and_load(healthy);
    FOR_EACH_EVENT (event, trace, CALL_EVENT)
        kept += call_number(event) == 0;
    ck_assert_uint_eq(kept, (size_t)BURSTS * BURST);
}

static guint count_entries(const Run *daemon, const char *directory)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", daemon->pid, directory);
    g_autoptr(GPtrArray) entries = directory_list(AT_FDCWD, path);

    return entries->len;
}

static int64_t anonymous_kb(const Run *daemon)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", daemon->pid);
    g_autofree char *status = read_file(path);

    return g_ascii_strtoll(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10);
}

/* They end in every way: stopped, left running, left primed, and refused. */
static void run_sessions(int count)
{
    for (int i = 0; i < count; i++) {
        g_autoptr(Client) client =
            client_with(ROOT, i % KERNEL_SESSION_PERIOD == 0 ? CALLS("", SMALL NEVER_WARM)
                              : i % 5 == 1                   ? HELLO(DEFERRED)
                                                             : HELLO(""));

        if (i % 5 == 1 || i % 5 == 2)
            continue;
        assert_ok(client, probesd_client_stop(client));
        ck_assert_int_eq(
            create_session(client, SCRIPTED("", ", 'fail_in': 'start'"), PROBESD_TO_STREAM, -1),
            -EIO);
    }
}

START_TEST(many_sessions_leave_nothing_behind)
{
    const Run *daemon = START_PLAIN_DAEMON();
    const guint descriptors = count_entries(daemon, "fd");

    run_sessions(WARM_UP_SESSIONS);
    WAIT_UNTIL(count_entries(daemon, "fd") == descriptors &&
               count_entries(daemon, "task") == IDLE_THREADS);
    const int64_t before_kb = anonymous_kb(daemon);
    run_sessions(MANY_SESSIONS);
    WAIT_UNTIL(count_entries(daemon, "fd") == descriptors &&
               count_entries(daemon, "task") == IDLE_THREADS);
    const int64_t growth_kb = anonymous_kb(daemon) - before_kb;
    /* A sanitizer holds on to freed memory. ASan finds the leaks itself when the daemon exits. */
    if (!IS_SANITIZED)
        ck_assert_int_le(growth_kb, MEMORY_SLACK_KB);
}

static void build_example(void)
{
    const char *bindir = g_getenv("PROBESD_BINDIR");
    g_autofree char *command =
        g_strdup_printf("cd \"$0\"/" PKGCONFIG_FROM_BINDIR
                        "/.. && cc %s -Wall -Wextra -Werror -o \"$OLDPWD\"/prefetch "
                        "\"$0\"/" EXAMPLES_FROM_BINDIR "/prefetch.c -Wl,-rpath,\"$PWD\" "
                        "$(pkg-config --define-variable=includedir=\"$0\"/" INCLUDE_FROM_BINDIR
                        " --define-variable=libdir=. --cflags --libs pkgconfig/probesd-client.pc)",
#ifdef __SANITIZE_ADDRESS__
                        "-fsanitize=address,undefined"
#elif defined __SANITIZE_THREAD__
                        "-fsanitize=thread"
#else
                        ""
#endif
        );

    assert_outcome(RUN_PROGRAM("sh", "-c", command, bindir), 0, "");
}

START_TEST(example_prints_the_ranges_that_were_read)
{
    enum {
        MEBIBYTE = 1 << 20
    };
    g_autofree char *bytes = g_strnfill((gsize)32 * MEBIBYTE, 'x');
    struct statfs filesystem;

    START_PLAIN_DAEMON();
    build_example();
    ck_assert_int_eq(statfs(".", &filesystem), 0);
    if (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == OVERLAYFS_SUPER_MAGIC) {
        say_skipped("running the prefetch example needs a TMPDIR that is straight on a disk");
        return;
    }
    write_file("data", bytes);
    const int fd = open("data", O_RDONLY);
    ck_assert(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    g_autoptr(Run) run = RUN_PROGRAM("./prefetch", "--socket", SOCKET, "dd", "if=data",
                                     "of=/dev/null", "bs=4096", "skip=6144", "count=1");
    assert_status(run, 0);
    assert_contains(run->out, "/data 25165824-");
}

void add_kernel_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "kernel"));

    ADD_TABLE_TEST(tests, probesctl_records_the_kernel, users);
    ADD_TABLE_TEST(tests, library_records_the_kernel, users);
    tcase_add_test(tests, outsider_records_nothing);
    tcase_add_test(tests, member_traces_a_command_alone);
    tcase_add_test(tests, member_gets_the_io_preset_without_paths);
    tcase_add_test(tests, concurrent_sessions_get_their_own_events);
    tcase_add_test(tests, stalled_stream_costs_its_ring_nothing);
    tcase_add_test(tests, many_sessions_leave_nothing_behind);
    tcase_add_test(tests, example_prints_the_ranges_that_were_read);
}
