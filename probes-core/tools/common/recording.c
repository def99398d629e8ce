#include "tools/common/recording.h"

#include "config/merge.h"
#include "host/exit_status.h"
#include "lib/log.h"
#include "tools/common/viewer.h"

enum {
    /* A viewer shows only what a flush has covered. */
    PRINT_FLUSH_PERIOD_MS = 200,
    /* It draws once a second, and flushes are most of its cost on an idle machine. */
    TOP_FLUSH_PERIOD_MS = 500,
};

/* Orphans of the command come to this thread too. Children of a plugin's threads do not. */
static void reap_children(void *data)
{
    struct recording *recording = data;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
        if (pid == recording->command.pid) {
            traced_command_note_end(&recording->command, status, &recording->signals);
        } else if (pid == recording->viewer_pid) {
            recording->viewer_pid = 0;
            recording->viewer_has_failed = WIFEXITED(status) && WEXITSTATUS(status);
            log_release();
        }
    }
}

/* Showing an event must not make more of them. */
static void leave_out_viewer(json_t *config, pid_t pid)
{
    g_autoptr(json_t) keys =
        json_pack("{s[ii]sb}", "pids_to_ignore", pid, getpid(), "ignore_self", true);
    size_t index;
    json_t *source;

    json_array_foreach (json_object_get(config, "data_sources"), index, source) {
        json_t *ftrace = json_object_get(json_object_get(source, "config"), "ftrace_config");

        if (ftrace && !json_object_get(ftrace, "replay"))
            merge_sessions(ftrace, keys);
    }
}

static bool prepare_viewer(struct recording *recording, json_t *config, GError **error)
{
    const bool has_ring = json_array_size(json_object_get(config, "buffers")) &&
                          !json_is_true(json_object_get(config, "write_into_file"));

    if (has_ring || recording->writes_series)
        return fail(error, EINVAL, "--print and --top go with neither a ring nor rotation");
    if (recording->file && trace_file_directory(recording->file) < 0)
        return fail(error, EINVAL, "with --print or --top, -o needs the name of a regular file");
    if (recording->flags->dry_run)
        return true;
    recording->viewer = viewer_start(recording->flags->viewer, &recording->viewer_pid, error);
    if (!recording->viewer)
        return false;
    const bool is_top = session_flags_want_top(recording->flags);
    if (is_top)
        log_hold();
    leave_out_viewer(config, recording->viewer_pid);
    if ((recording->file || is_top) &&
        !json_integer_value(json_object_get(config, "flush_period_ms")))
        json_object_set_new(config, "flush_period_ms",
                            json_integer(is_top ? TOP_FLUSH_PERIOD_MS : PRINT_FLUSH_PERIOD_MS));
    return true;
}

static bool prepare_file(struct recording *recording, const char *path, GError **error)
{
    recording->file = trace_file_prepare(path ? path : "", error);
    if (!recording->file)
        return false;
    if (recording->flags->force)
        trace_file_force(recording->file);
    if (!recording->writes_series)
        return trace_file_reserve(recording->file, error);
    return trace_file_series(recording->file) ||
           fail(error, EINVAL, "a session that writes several files needs a file name for -o");
}

static bool writes_stdout(const struct recording *recording)
{
    return recording->file && trace_file_is_stdout(recording->file);
}

bool recording_prepare(struct recording *recording, const struct session_flags *flags,
                       json_t *config, bool writes_series, GError **error)
{
    const char *path = json_string_value(json_object_get(config, "output_path"));
    const int64_t duration_ms = json_integer_value(json_object_get(config, "duration_ms"));

    *recording = (struct recording){
        .flags = flags, .writes_series = writes_series, .fd = -1, .has_time_limit = duration_ms};
    if (flags->user && !flags->command)
        return fail(error, EINVAL, "--user needs a command to run, after --");
    if (flags->command || flags->viewer) {
        recording->signals = (struct signals){.child_ended = reap_children, .data = recording};
        /* A parent that ignored this signal would have the kernel discard their statuses. */
        signal(SIGCHLD, SIG_DFL);
    }
    if (((path || !flags->viewer) && !prepare_file(recording, path, error)) ||
        (flags->viewer && !prepare_viewer(recording, config, error)))
        return false;
    const struct command_request request = {flags->command, flags->user, writes_stdout(recording),
                                            duration_ms};
    return !flags->command || traced_command_hold(&recording->command, &request, error);
}

void recording_describe(const struct recording *recording)
{
    log_message("the session is valid, and would write %s",
                recording->file ? trace_file_name(recording->file) : "no file");
}

bool recording_open(struct recording *recording, bool opens_file, GError **error)
{
    /* Opening a named pipe waits for its reader; Ctrl-C must still work then. */
    if (recording->file && opens_file &&
        (recording->fd = trace_file_open(recording->file, error)) < 0)
        return false;
    /* What a plugin prints must stay out of the trace. */
    if (writes_stdout(recording))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!signals_watch(&recording->signals, error))
        return false;
    if (!recording->viewer)
        return true;
    /* It may have ended before signals were watched. */
    reap_children(recording);
    return recording->file ? viewer_follow_file(recording->viewer, recording->fd, error)
                           : (recording->fd = viewer_open_pipe(recording->viewer, error)) >= 0;
}

bool recording_claim(struct recording *recording, GError **error)
{
    return !recording->file || trace_file_claim(recording->file, error);
}

bool recording_release(struct recording *recording)
{
    return !recording->command.is_held || traced_command_release(&recording->command);
}

int recording_withdraw(struct recording *recording)
{
    if (recording->file)
        trace_file_withdraw(recording->file);
    return recording->command.failure ? recording->command.failure : STATUS_FAILED;
}

bool recording_must_stop(const struct recording *recording)
{
    return recording->signals.stop_count ||
           (recording->flags->command && !recording->command.pid) ||
           (recording->viewer && !recording->viewer_pid);
}

struct progress *recording_show_progress(const struct recording *recording, progress_fn *count,
                                         void *data)
{
    return recording->viewer
               ? NULL
               : progress_new(recording->file, recording->flags->command, count, data);
}

/* The first signal leaves a dump to print the rest. */
static void await_viewer(struct recording *recording)
{
    const unsigned allowed_signals =
        session_flags_want_top(recording->flags) ? 0 : recording->signals.stop_count;

    while (recording->viewer_pid && recording->signals.stop_count <= allowed_signals)
        wait_for_event(NO_DEADLINE_US);
}

static void end_viewer(struct recording *recording)
{
    if (recording->viewer_pid && kill(recording->viewer_pid, SIGTERM) == 0) {
        kill(recording->viewer_pid, SIGCONT);
        waitpid(recording->viewer_pid, NULL, 0);
    }
    recording->viewer_pid = 0;
    g_clear_pointer(&recording->viewer, viewer_free);
    log_release();
}

/* Three signals are the ways to stop a recording, and any other is an accident. */
static int status_of_signal(int number)
{
    if (!number || number == SIGINT || number == SIGTERM || number == SIGHUP)
        return STATUS_DONE;
    log_message("the recording was stopped by signal %d (%s)", number, g_strsignal(number));
    return SIGNAL_STATUS_BASE + number;
}

int recording_finish(struct recording *recording, const struct recording_result *result)
{
    g_autoptr(GError) error = NULL;
    const bool is_closed = !recording->file || trace_file_close(recording->file, &error);

    if (!is_closed)
        log_message("%s", error->message);
    /* An earlier trace that was kept is free for others again. */
    if (recording->file)
        trace_file_release(recording->file);
    if (recording->viewer)
        viewer_end_input(recording->viewer);
    if (session_flags_want_top(recording->flags) && recording->signals.stop_count)
        end_viewer(recording);
    traced_command_finish(&recording->command, &recording->signals);
    await_viewer(recording);
    end_viewer(recording);
    const int signal_status = status_of_signal(recording->signals.first_stop);
    if (recording->writes_series)
        announce_series(recording->file, result->last_name);
    else if (recording->file && is_closed && result->bytes)
        announce_trace(recording->file, result->bytes);
    return recording->command.failure                   ? recording->command.failure
           : !is_closed || recording->viewer_has_failed ? STATUS_FAILED
           : result->status                             ? result->status
                                                        : signal_status;
}

/* A shell goes on with a loop unless its child dies of the Ctrl-C. With neither a command nor a
 * time limit, that key is simply how a recording ends. */
static bool was_cut_short(const struct recording *recording)
{
    const struct signals *signals = &recording->signals;

    return recording->command.ended_by_sigint ||
           (signals->first_stop == SIGINT && signals->is_from_terminal &&
            (recording->flags->command || recording->has_time_limit));
}

void recording_clear(struct recording *recording)
{
    end_viewer(recording);
    traced_command_clear(&recording->command);
    g_clear_pointer(&recording->file, trace_file_free);
    signals_unwatch(&recording->signals);
    if (was_cut_short(recording)) {
        fflush(stdout);
        die_by_signal(SIGINT);
    }
}
