/* Recording with the staged probesd, and numbered events for it to record. */
#ifndef PROBESD_TESTS_LIVE_RECORDING_H
#define PROBESD_TESTS_LIVE_RECORDING_H

#include "live/ftrace/machine.h"

#define OUTPUT "out.pftrace"

/* Returns once probesd is recording into OUTPUT. */
#define START_RECORDING(...) await_recording(START_PROBESD("-o", OUTPUT, __VA_ARGS__))
Run *await_recording(Run *run);
/* Stops it, and loads the trace. Fails the test on any loss. */
Trace *finish_recording(Run *run);
/* Likewise for one that ends with its command. */
#define RECORD(...) record_to_end(START_PROBESD("-o", OUTPUT, __VA_ARGS__))
Trace *record_to_end(Run *run);

/* A session of the ftrace plugin alone. Both arguments are members of a JSON object, with ' for ".
 */
char *session_json(const char *session_keys, const char *ftrace_keys);
/* Writes that to a file, and returns its name. */
const char *config_file(const char *session_keys, const char *ftrace_keys);

/* Asserts that probesd gives `status` and a message with `reason`, and leaves no file. */
#define assert_refused(status, reason, ...) \
    assert_refusal(RUN_PROBESD("-o", "refused", "-t", "1ms", __VA_ARGS__), status, reason)
void assert_refusal(Run *run, int status, const char *reason);

const char *load_program(void);
/* By the clock that stamps events. */
uint64_t boot_time(void);
/* Returns once every thread of it has stopped. */
void pause_program(const Run *run);

/* A call is a system call that fails on a descriptor of FIRST_CALL plus its number. */
#define CALL_EVENT "syscalls/sys_enter_fchdir"
#define FIRST_CALL 1000000
void make_call(int number);
/* Makes the call from a new child process, and returns its pid when it has ended. */
pid_t make_call_in_child(int number);
/* Negative if the event is somebody else's. */
int64_t call_number(const struct trace_event *event);
/* `expected` lists the numbers, as in "1 2 5". */
void assert_calls(const Trace *trace, const char *expected);

#endif
