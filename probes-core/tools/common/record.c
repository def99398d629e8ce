#include "tools/common/record.h"

#include "lib/descriptor_limit.h"
#include "lib/log.h"
#include "tools/common/progress.h"
#include "tools/common/signals.h"
#include "tools/common/traced_command.h"

#include <signal.h>
#include <unistd.h>

struct recording {
    bool verbose;
    struct trace_file *file;
    struct file_series *series;
    bool writes_series;
    struct traced_command command;
    struct session *session;
    guint signals;
    bool has_ended;
    enum status status;
};

void print_message(void *verbose, enum probesd_log_level level, const char *text)
{
    if (level == PROBESD_LOG_RESULT)
        log_result("%s", text);
    else if (level != PROBESD_LOG_INFO || *(const bool *)verbose)
        log_message("%s", text);
}

void print_config(const json_t *config)
{
    json_dumpf(config, stdout, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    putchar('\n');
}

static void on_message(void *data, enum probesd_log_level level, const char *text)
{
    print_message(&((struct recording *)data)->verbose, level, text);
}

static void on_ended(void *data, enum status status)
{
    struct recording *recording = data;

    recording->has_ended = true;
    recording->status = status;
}

static void on_signal(void *data, int signal_number)
{
    struct recording *recording = data;
    g_autoptr(GError) error = NULL;

    if (signal_number == SIGUSR1) {
        if (!session_trigger(recording->session, NULL, &error))
            log_message("SIGUSR1 does nothing: %s", error->message);
        return;
    }
    if (traced_command_note_signal(&recording->command, signal_number))
        session_stop(recording->session);
}

static bool prepare(struct recording *recording, const struct record_request *request,
                    GError **error)
{
    if (probesd_get_bool(request->plan->options, "deferred_start"))
        return fail(error, EINVAL,
                    "deferred_start: without the daemon, nothing could start the session; use "
                    "probesctl record");
    recording->file =
        trace_file_prepare(probesd_get_string(request->plan->options, "output_path"), error);
    if (!recording->file)
        return false;
    recording->writes_series = plan_writes_series(request->plan);
    recording->series = file_series_new(trace_file_directory(recording->file),
                                        trace_file_base_name(recording->file), geteuid(), getegid(),
                                        recording->writes_series ? error : NULL);
    if (recording->writes_series && !recording->series)
        return false;
    if (request->command && !traced_command_hold(&recording->command, request->command,
                                                 trace_file_is_stdout(recording->file), error))
        return false;
    raise_descriptor_limit();

    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = recording,
                                        .uid = geteuid(),
                                        .series = recording->series,
                                        .command_pid = recording->command.pid};
    recording->session = session_new(request->plan, &owner, error);
    return recording->session != NULL;
}

static bool start(struct recording *recording, GError **error)
{
    /* Opening a named pipe waits for its reader; Ctrl-C must still work then. */
    const int fd = recording->writes_series ? -1 : trace_file_open(recording->file, error);

    return (fd >= 0 || recording->writes_series) &&
           (recording->signals = watch_signals(on_signal, recording, error)) &&
           session_setup(recording->session, error) &&
           session_start(recording->session, fd, error) &&
           (!recording->command.pid || traced_command_release(&recording->command, error));
}

static bool count_progress(void *session, struct progress_counts *counts)
{
    counts->events = session_events(session);
    counts->bytes = session_bytes_written(session);
    counts->lost = session_events_lost(session);
    return true;
}

static void await_end(const struct recording *recording)
{
    struct progress *progress = progress_new(recording->file, recording->command.pid != 0,
                                             count_progress, recording->session);

    while (!recording->has_ended)
        g_main_context_iteration(NULL, true);
    g_clear_pointer(&progress, progress_free);
}

static int run(struct recording *recording, GError **error)
{
    /* Whether a replay has anything to offer shows only at its end. */
    const bool publishes_last =
        session_is_replay(recording->session) && trace_file_replaces_another(recording->file);

    if (!start(recording, error) ||
        (!publishes_last && !trace_file_publish(recording->file, error))) {
        if (recording->series)
            file_series_withdraw(recording->series);
        return STATUS_FAILED;
    }
    await_end(recording);
    const uint64_t bytes = session_bytes_written(recording->session);
    g_clear_pointer(&recording->session, session_free);
    if (!trace_file_close(recording->file, error) ||
        (publishes_last &&
         (recording->status == STATUS_FAILED || !trace_file_publish(recording->file, error))))
        return STATUS_FAILED;
    traced_command_end(&recording->command);
    if (recording->writes_series)
        announce_series(recording->file, file_series_last_name(recording->series));
    else
        announce_trace(recording->file, bytes);
    return recording->command.failure ? recording->command.failure : (int)recording->status;
}

int record(const struct record_request *request, GError **error)
{
    struct recording recording = {.verbose = request->verbose || request->dry_run};
    int status = STATUS_DONE;

    if (!prepare(&recording, request, error))
        status = STATUS_FAILED;
    else if (request->dry_run)
        log_message("the session is valid, and would write %s", trace_file_name(recording.file));
    else
        status = run(&recording, error);
    g_clear_pointer(&recording.session, session_free);
    traced_command_end(&recording.command);
    g_clear_pointer(&recording.series, file_series_free);
    g_clear_pointer(&recording.file, trace_file_free);
    g_clear_handle_id(&recording.signals, g_source_remove);
    return status;
}
