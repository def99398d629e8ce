/* A staged daemon in the test's directory, and clients of it. */
#ifndef PROBESD_TESTS_DAEMON_FIXTURE_H
#define PROBESD_TESTS_DAEMON_FIXTURE_H

#include "live/ftrace/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <probesd/client.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct probesd_client Client;
typedef struct probesd_trace ClientTrace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, probesd_client_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientTrace, probesd_trace_free)

#define SOCKET "control.sock"

/* Configurations are written with ' for ". `keys` is empty or ends with a comma. */
#define SESSION_OF(keys, source) "{" keys "'data_sources': [{'config': {" source "}}]}"
#define HELLO(keys) SESSION_OF(keys, "'name': 'example.hello', 'sample_period_ms': 1")
#define SCRIPTED(keys, options) \
    SESSION_OF(keys, "'name': 'test.scripted', 'finish_after_flushes': -1" options)
#define QUIET(keys) SCRIPTED(keys, "")
#define DEFERRED "'deferred_start': true,"
#define NAMED(name) "'unique_session_name': '" name "',"
char *json_of(const char *config);

/* None of these is in the machine's user database. */
#define GROUP "61000"
enum user {
    ROOT = 0,
    MEMBER = 61001,         /* by a supplementary group */
    PRIMARY_MEMBER = 61002, /* by its own group */
    OUTSIDER = 61003,
};

/* Like the cases of add_case, with a daemon that must exit cleanly, if the test started one. */
TCase *with_daemon(TCase *tests);
/* Returns once it listens. It has example.hello and test.scripted beside the bundled plugins. */
Run *start_daemon(const struct run_setup *setup, const char *const *arguments);
#define START_DAEMON(...) start_daemon(&(struct run_setup){0}, ARGUMENTS(__VA_ARGS__))
#define START_PLAIN_DAEMON() START_DAEMON("--max-sessions", "128")
Run *running_daemon(void);
/* Copies a plugin from a folder of the build tree to plugins/. */
void install_test_plugin(const char *folder, const char *name);

/* For ROOT, these act as whoever runs the tests. Others may write in the test's directory. */
Run *start_probesctl(enum user user, const char *const *arguments);
#define START_CTL(...) start_probesctl(ROOT, ARGUMENTS(__VA_ARGS__))
#define RUN_CTL_AS(user, ...) run_wait(start_probesctl(user, ARGUMENTS(__VA_ARGS__)))
#define RUN_CTL(...) RUN_CTL_AS(ROOT, __VA_ARGS__)
/* Frees `run`. `message` is part of its standard error. */
void assert_outcome(Run *run, int status, const char *message);
#define CTL_OK(...) assert_outcome(RUN_CTL(__VA_ARGS__), 0, "")
/* Writes a file for -c, and returns its name. */
const char *session_file(const char *config);

int connect_as(Client *client, enum user user);
Client *new_client(enum user user);
int create_session(Client *client, const char *config, enum probesd_output output, int fd);
/* A new client with a session that writes to a buffer. */
Client *client_with(enum user user, const char *config);
guint count_sessions(Client *client);
int create_file(const char *path);
/* Stops a session that writes to a buffer, and loads its trace by way of a file. */
Trace *stop_and_load(Client *client);
guint count_on_track(const Trace *trace, const char *track);
/* Of a file that may be still growing. */
guint count_in_file(const char *path, const char *track);

#define assert_ok(client, call)                                                                  \
    do {                                                                                         \
        const int result_ = (call);                                                              \
        ck_assert_msg(result_ == 0, "%s: %d, %s", #call, result_, probesd_client_error(client)); \
    } while (0)
#define assert_fails(client, call, code, reason)               \
    do {                                                       \
        ck_assert_int_eq(call, -(code));                       \
        assert_contains(probesd_client_error(client), reason); \
    } while (0)

void add_access_tests(Suite *suite);
void add_command_tests(Suite *suite);
void add_kernel_tests(Suite *suite);
void add_library_tests(Suite *suite);
void add_robustness_tests(Suite *suite);
void add_service_tests(Suite *suite);
void add_trace_tests(Suite *suite);

#endif
