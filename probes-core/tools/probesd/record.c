#include "tools/probesd/record.h"

#include "host/session.h"
#include "lib/clock.h"
#include "lib/descriptor_limit.h"
#include "lib/log.h"
#include "tools/common/messages.h"
#include "tools/common/recording.h"

#include <unistd.h>

struct recorder {
    bool verbose;
    struct recording recording;
    struct session_config *config; /* with what the recording adds */
    struct session *session;
    bool has_ended;
    enum status status;
};

static void on_message(void *data, enum probesd_log_level level, const char *text)
{
    struct recorder *recorder = data;

    if (level == SESSION_LOG_SNAPSHOT || level == SESSION_LOG_TRIGGERED_SNAPSHOT)
        announce_snapshot(recorder->recording.file, text, level == SESSION_LOG_TRIGGERED_SNAPSHOT);
    else
        print_message(&recorder->verbose, level, text);
}

static void on_ended(void *data, enum status status)
{
    struct recorder *recorder = data;

    recorder->has_ended = true;
    recorder->status = status;
}

static bool prepare(struct recorder *recorder, const struct registry *registry,
                    const struct session_config *config, const struct session_flags *flags,
                    GError **error)
{
    struct recording *recording = &recorder->recording;
    g_autoptr(json_t) json = json_deep_copy(config->json);

    if (!recording_prepare(recording, flags, json, config_writes_series(config), error) ||
        !(recorder->config = session_config_new(registry, json, true, error)))
        return false;
    raise_descriptor_limit();

    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = recorder,
                                        .uid = geteuid(),
                                        .command_pid = recording->command.pid,
                                        .file = recording->file};
    /* A plugin's check may print. */
    const int out = stdout_divert();
    recorder->session = session_new(recorder->config, &owner, error);
    stdout_restore(out);
    return recorder->session != NULL;
}

static bool count_progress(void *session, struct progress_counts *progress)
{
    const struct session_counts counts = session_counts(session);

    *progress = (struct progress_counts){
        .events = counts.events, .bytes = counts.bytes, .lost = counts.lost};
    return true;
}

static void await_end(struct recorder *recorder)
{
    struct recording *recording = &recorder->recording;
    struct progress *progress =
        recording_show_progress(recording, count_progress, recorder->session);

    while (!recorder->has_ended) {
        for (; recording->signals.sigusr1_count; recording->signals.sigusr1_count--) {
            g_autoptr(GError) error = NULL;

            if (!session_trigger(recorder->session, NULL, trace_time(), &error))
                log_message("SIGUSR1 does nothing: %s", error->message);
        }
        if (recording_must_stop(recording))
            session_stop(recorder->session);
        g_main_context_iteration(NULL, true);
    }
    g_clear_pointer(&progress, progress_free);
}

static int run(struct recorder *recorder, GError **error)
{
    struct recording *recording = &recorder->recording;
    const bool has_started = recording_open(recording, !recording->writes_series, error) &&
                             session_setup(recorder->session, error) &&
                             session_start(recorder->session, recording->fd, error) &&
                             recording_claim(recording, error) && recording_release(recording);

    if (has_started)
        await_end(recorder);
    const uint64_t bytes = session_counts(recorder->session).bytes;
    g_clear_pointer(&recorder->session, session_free);
    if (!has_started)
        return recording_withdraw(recording);
    const char *last_name =
        recording->writes_series ? file_series_last_name(trace_file_series(recording->file)) : "";
    return recording_finish(recording,
                            &(struct recording_result){(int)recorder->status, bytes, last_name});
}

int record(const struct registry *registry, const struct session_config *config,
           const struct session_flags *flags, bool verbose, GError **error)
{
    struct recorder recorder = {.verbose = verbose || flags->dry_run};
    int status = STATUS_DONE;

    if (probesd_get_bool(config->options, "deferred_start")) {
        fail(error, EINVAL,
             "deferred_start: without the daemon, nothing could start the session; use probesctl "
             "record");
        return STATUS_BAD_USAGE;
    }
    if (!prepare(&recorder, registry, config, flags, error))
        status = STATUS_FAILED;
    else if (flags->dry_run)
        recording_describe(&recorder.recording);
    else
        status = run(&recorder, error);
    g_clear_pointer(&recorder.session, session_free);
    g_clear_pointer(&recorder.config, session_config_free);
    recording_clear(&recorder.recording);
    return status;
}
