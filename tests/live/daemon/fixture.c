#include "live/daemon/fixture.h"

#include <grp.h>
#include <sys/prctl.h>

enum {
    GROUP_ID = 61000
};

static Run *daemon_run;
static enum user child_user;

char *json_of(const char *config)
{
    return g_strdelimit(g_strdup(config), "'", '"');
}

static void copy_program(const char *from, const char *to)
{
    g_autofree char *bytes = NULL;
    gsize size;

    ck_assert_msg(g_file_get_contents(from, &bytes, &size, NULL), "cannot read %s", from);
    write_bytes(to, bytes, size);
    ck_assert_int_eq(chmod(to, 0755), 0);
}

void install_test_plugin(const char *folder, const char *name)
{
    g_autofree char *relative = g_strdup_printf("%s/.libs/%s.so", folder, name);
    g_autofree char *built = build_path(relative);
    g_autofree char *path = g_strdup_printf("plugins/%s.so", name);

    /* A running daemon may have it mapped. */
    if (access(path, F_OK) != 0)
        copy_program(built, path);
}

Run *running_daemon(void)
{
    return daemon_run;
}

static void stop_daemon(void)
{
    if (daemon_run && daemon_run->pid) {
        run_stop(daemon_run, SIGTERM);
        assert_status(daemon_run, 0);
        assert_lacks(daemon_run->err, "CRITICAL");
    }
    g_clear_pointer(&daemon_run, run_free);
}

TCase *with_daemon(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, stop_daemon);
    return tests;
}

static void end_with_test(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Run *start_daemon(const struct run_setup *setup, const char *const *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    stop_daemon();
    install_test_plugin("tests/live/daemon", "hello");
    install_test_plugin("tests/fast/commands/plugins", "scripted");
    g_strv_builder_add_many(builder, "--plugin-dir", "plugins", "--listen", SOCKET, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    daemon_run = run_start(
        &(struct run_setup){.in_child = setup->in_child ? setup->in_child : end_with_test},
        (const char *const *)words);
    run_wait_for_message(daemon_run, "listening on");
    return daemon_run;
}

static bool take_groups(enum user user)
{
    const gid_t groups[] = {GROUP_ID - 1, GROUP_ID};

    return setgroups(user == MEMBER ? 2 : 1, groups) == 0;
}

static gid_t gid_of(enum user user)
{
    return user == PRIMARY_MEMBER ? GROUP_ID : (gid_t)user;
}

static void become_child_user(void)
{
    if (child_user != ROOT &&
        (!take_groups(child_user) || setgid(gid_of(child_user)) != 0 || setuid(child_user) != 0))
        abort();
    end_with_test();
}

Run *start_probesctl(enum user user, const char *const *arguments)
{
    g_autofree char *staged = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesctl", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    /* Other users may have no way into the build tree. */
    if (user != ROOT && access("probesctl", F_OK) != 0) {
        copy_program(staged, "probesctl");
        ck_assert_int_eq(chmod(".", 01777), 0);
    }
    g_strv_builder_add_many(builder, "--socket", SOCKET, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    child_user = user;
    return run_start(&(struct run_setup){.program = user == ROOT ? staged : "./probesctl",
                                         .in_child = become_child_user},
                     (const char *const *)words);
}

void assert_outcome(Run *run, int status, const char *message)
{
    assert_status(run, status);
    assert_contains(run->err, message);
    run_free(run);
}

const char *session_file(const char *config)
{
    g_autofree char *text = json_of(config);

    write_file("session.json", text);
    return "session.json";
}

int connect_as(Client *client, enum user user)
{
    if (user == ROOT)
        return probesd_client_connect(client, SOCKET);
    ck_assert(take_groups(user) && setegid(gid_of(user)) == 0 && seteuid(user) == 0);
    const int result = probesd_client_connect(client, SOCKET);
    ck_assert(seteuid(0) == 0 && setegid(0) == 0 && setgroups(0, NULL) == 0);
    /* The change of user has made the process unfit for the leak checker. */
    prctl(PR_SET_DUMPABLE, 1);
    return result;
}

Client *new_client(enum user user)
{
    Client *client = probesd_client_new();

    assert_ok(client, connect_as(client, user));
    return client;
}

int create_session(Client *client, const char *config, enum probesd_output output, int fd)
{
    g_autofree char *text = json_of(config);
    const struct probesd_session_request request = {.size = sizeof request,
                                                    .output = output,
                                                    .config = text,
                                                    .fd = fd,
                                                    .series_name = "series"};

    return probesd_client_create(client, &request);
}

Client *client_with(enum user user, const char *config)
{
    Client *client = new_client(user);

    assert_ok(client, create_session(client, config, PROBESD_TO_BUFFER, -1));
    return client;
}

static void count_session(void *count, const struct probesd_session_info *session G_GNUC_UNUSED)
{
    ++*(guint *)count;
}

guint count_sessions(Client *client)
{
    guint count = 0;

    assert_ok(client, probesd_client_list(client, count_session, &count));
    return count;
}

int create_file(const char *path)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    ck_assert_int_ge(fd, 0);
    return fd;
}

Trace *stop_and_load(Client *client)
{
    g_autoptr(ClientTrace) trace = NULL;

    assert_ok(client, probesd_client_stop(client));
    assert_ok(client, probesd_client_take_trace(client, &trace));
    ck_assert_int_eq(probesd_trace_check(trace), 0);
    ck_assert_int_eq(probesd_trace_save(trace, "taken.pftrace", 0), 0);
    return trace_load("taken.pftrace");
}

guint count_on_track(const Trace *trace, const char *track)
{
    g_autoptr(GPtrArray) events = trace_track(trace, track);

    return events->len;
}

guint count_in_file(const char *path, const char *track)
{
    g_autoptr(Trace) trace = trace_load_cut(path);

    return count_on_track(trace, track);
}
