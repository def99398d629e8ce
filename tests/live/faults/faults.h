/* What the tests of faults share. Most run twice: in probesd alone, and through the daemon. */
#ifndef PROBESD_TESTS_FAULTS_H
#define PROBESD_TESTS_FAULTS_H

#include "live/daemon/fixture.h"

enum way {
    ONE_SHOT,
    THROUGH_DAEMON,
    WAY_COUNT,
};
#define ADD_BOTH_WAYS(tests, test) tcase_add_loop_test(tests, test, 0, WAY_COUNT)

/* The source that records the tests' calls and nobody else's. */
#define CALL_SOURCE                                                      \
    "'name': 'linux.ftrace', 'ftrace_config': {'buffer_size_kb': 4096, " \
    "'ftrace_events': ['" CALL_EVENT "'], 'event_filters': "             \
    "[{'event': '" CALL_EVENT "', 'filter': 'fd >= " G_STRINGIFY(FIRST_CALL) "'}]}"
#define CALLS(keys) SESSION_OF(keys, CALL_SOURCE)
#define CALLS_AND(keys, source) SESSION_OF(keys, CALL_SOURCE "}}, {'config': {" source)

/* Starts probesd, or probesctl record and a daemon if none runs. Either has the test plugins. */
Run *start_recorder(enum way way, const char *config, const char *output);
/* Of the last one started: the process that holds the session. */
pid_t host_pid(void);
/* Returns once its command runs, which is when the sources have started. */
Run *await_start(Run *recorder);

/* A process that makes calls, numbered from 0. */
typedef struct flood Flood;
/* It rests for `pause_us` after each thousand. */
Flood *flood_start(gulong pause_us);
pid_t flood_pid(const Flood *flood);
/* Returns how many it made. */
uint64_t flood_stop(Flood *flood);

/* Fails unless the trace's calls go on from `next` without gap or repeat. Returns the new next. */
int64_t follow_calls(const Trace *trace, int64_t next);
/* Sorted, with the hidden ones, and each with the directory before it. */
GPtrArray *files_in(const char *directory);
void assert_no_files(const char *directory);
/* A number in /proc/PID/status, such as that of "VmHWM:". */
int64_t process_figure(pid_t pid, const char *label);
guint count_descriptors(pid_t pid);

void add_allocation_tests(Suite *suite);
void add_client_tests(Suite *suite);
void add_disk_tests(Suite *suite);
void add_field_tests(Suite *suite);
void add_member_tests(Suite *suite);
void add_pipe_tests(Suite *suite);
void add_plugin_tests(Suite *suite);
void add_safety_tests(Suite *suite);
void add_secrecy_tests(Suite *suite);

#endif
