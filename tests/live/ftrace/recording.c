#include "live/ftrace/recording.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

Run *await_recording(Run *run)
{
    run_wait_for_file(run, OUTPUT);
    return run;
}

static Trace *load_whole(const Run *run)
{
    assert_status(run, 0);
    assert_lacks(run->err, "lost");
    Trace *trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace->losses->len, 0);
    ck_assert_uint_eq(trace->bundles_after_loss, 0);
    /* So that its coming back shows the next recording to be ready. */
    ck_assert_int_eq(unlink(OUTPUT), 0);
    return trace;
}

Trace *finish_recording(Run *run)
{
    return load_whole(run_stop(run, SIGINT));
}

Trace *record_to_end(Run *run)
{
    Trace *trace = load_whole(run_wait(run));

    run_free(run);
    return trace;
}

char *session_json(const char *session_keys, const char *ftrace_keys)
{
    return g_strdelimit(g_strdup_printf("{%s%s 'data_sources': [{'config': {'name': "
                                        "'linux.ftrace', 'ftrace_config': {%s}}}]}",
                                        session_keys, *session_keys ? "," : "", ftrace_keys),
                        "'", '"');
}

const char *config_file(const char *session_keys, const char *ftrace_keys)
{
    g_autofree char *json = session_json(session_keys, ftrace_keys);

    write_file("session.json", json);
    return "session.json";
}

void assert_refusal(Run *run, int status, const char *reason)
{
    assert_status(run, status);
    assert_contains(run->err, reason);
    ck_assert_int_ne(access("refused", F_OK), 0);
    run_free(run);
}

const char *load_program(void)
{
    static char *path;

    if (!path)
        path = build_path("tests/slow/bench/load");
    return path;
}

uint64_t boot_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void pause_program(const Run *run)
{
    int status = 0;

    ck_assert_int_eq(kill(run->pid, SIGSTOP), 0);
    ck_assert_int_eq(waitpid(run->pid, &status, WUNTRACED), run->pid);
    ck_assert(WIFSTOPPED(status));
}

void make_call(int number)
{
    syscall(SYS_fchdir, (long)FIRST_CALL + number);
}

pid_t make_call_in_child(int number)
{
    const pid_t child = fork();

    if (child == 0) {
        make_call(number);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    return child;
}

int64_t call_number(const struct trace_event *event)
{
    static const char *const names[] = {"fd", "fdin", "fildes", "ufd"};
    const struct trace_field *descriptor = NULL;

    for (size_t i = 0; !descriptor && i < G_N_ELEMENTS(names); i++)
        descriptor = trace_event_field(event, names[i]);
    if (!descriptor)
        ck_abort_msg("%s has no descriptor", event->name);
    return (int64_t)(int32_t)descriptor->number - FIRST_CALL;
}

void assert_calls(const Trace *trace, const char *expected)
{
    g_autoptr(GString) numbers = g_string_new(NULL);

    FOR_EACH_EVENT (event, trace, CALL_EVENT)
        if (call_number(event) >= 0)
            g_string_append_printf(numbers, "%" PRId64 " ", call_number(event));
    ck_assert_str_eq(g_strchomp(numbers->str), expected);
}
