#include "tools/probesctl/remote_record.h"

#include "lib/log.h"
#include "tools/common/messages.h"
#include "tools/common/recording.h"

#include <glib-unix.h>

struct recorder {
    struct probesd_client *client;
    json_t *config;
    struct recording recording;
    int snapshot_fd; /* of the one that the daemon is writing, or -1 */
};

bool client_succeeded(const struct probesd_client *client, int result, GError **error)
{
    return result >= 0 || fail(error, -result, "%s", probesd_client_error(client));
}

int status_of_session(const struct probesd_client *client, int result, GError **error)
{
    if (result == -ENOBUFS)
        return STATUS_DATA_LOST;
    if (result != -EIO)
        client_succeeded(client, result, error);
    return result < 0 ? STATUS_FAILED : STATUS_DONE;
}

static json_t *validate(struct probesd_client *client, const json_t *config, bool *writes_series,
                        GError **error)
{
    g_autofree char *text = json_dumps(config, JSON_COMPACT);
    g_autofree char *canonical = NULL;

    if (!client_succeeded(client, probesd_client_validate(client, text, &canonical, writes_series),
                          error))
        return NULL;
    json_t *clean = json_loads(canonical, 0, NULL);
    if (!clean)
        fail(error, EIO, "the daemon's answer is not JSON");
    return clean;
}

static json_t *canonicalize(void *client, json_t *config, GError **error)
{
    return validate(client, config, NULL, error);
}

static void end_snapshot(struct recorder *recorder, int result)
{
    const struct trace_file *file = recorder->recording.file;
    g_autoptr(GError) error = NULL;

    if (result == -EINPROGRESS)
        return;
    close(recorder->snapshot_fd);
    recorder->snapshot_fd = -1;
    if (file_series_finish(trace_file_series(file),
                           client_succeeded(recorder->client, result, &error), &error))
        announce_snapshot(file, file_series_last_name(trace_file_series(file)), false);
    else
        log_message("SIGUSR1 does nothing: %s", error->message);
}

/* Into numbered files beside the output, as probesd does. Signals are counted meanwhile. */
static void begin_snapshot(struct recorder *recorder, GError **error)
{
    const struct trace_file *file = recorder->recording.file;

    if (!file || !trace_file_series(file)) {
        fail(error, EINVAL, "snapshots need a ring, and a file name for -o");
    } else if ((recorder->snapshot_fd = file_series_add(trace_file_series(file), true, error)) >=
               0) {
        probesd_client_set_blocking(recorder->client, false);
        end_snapshot(recorder, probesd_client_snapshot(recorder->client, recorder->snapshot_fd));
        probesd_client_set_blocking(recorder->client, true);
    }
}

static void serve_sigusr1(struct recorder *recorder)
{
    struct signals *signals = &recorder->recording.signals;

    for (; signals->sigusr1_count && recorder->snapshot_fd < 0; signals->sigusr1_count--) {
        g_autoptr(GError) error = NULL;

        if (json_object_get(recorder->config, "trigger_config"))
            client_succeeded(recorder->client, probesd_client_trigger(recorder->client, NULL),
                             &error);
        else
            begin_snapshot(recorder, &error);
        if (error)
            log_message("SIGUSR1 does nothing: %s", error->message);
    }
}

static gboolean on_notice(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    struct recorder *recorder = data;
    const int result = probesd_client_dispatch(recorder->client);

    if (recorder->snapshot_fd >= 0)
        end_snapshot(recorder, result);
    return G_SOURCE_CONTINUE;
}

static void on_triggered_snapshot(void *file, const char *name)
{
    announce_snapshot(file, name, true);
}

/* The command of a deferred session runs when somebody starts that. */
static bool release_when_started(struct recorder *recorder)
{
    return probesd_client_state(recorder->client) != PROBESD_RECORDING ||
           recording_release(&recorder->recording);
}

static void take_counts(void *counts, const struct probesd_session_info *session)
{
    *(struct progress_counts *)counts =
        (struct progress_counts){.events = session->events,
                                 .bytes = session->bytes_written,
                                 .lost = session->events_lost,
                                 .is_waiting = session->state == PROBESD_PRIMED};
}

static bool count_progress(void *client, struct progress_counts *counts)
{
    return probesd_client_describe(client, take_counts, counts) == 0;
}

/* Returns false if the command cannot be run. */
static bool follow(struct recorder *recorder)
{
    struct probesd_client *client = recorder->client;
    const guint watch = g_unix_fd_add(probesd_client_fd(client), G_IO_IN, on_notice, recorder);
    struct progress *progress =
        recording_show_progress(&recorder->recording, count_progress, client);
    bool ok = true;

    while (ok && (recorder->snapshot_fd >= 0 || (!recording_must_stop(&recorder->recording) &&
                                                 probesd_client_state(client) != PROBESD_ENDED))) {
        g_main_context_iteration(NULL, true);
        serve_sigusr1(recorder);
        ok = release_when_started(recorder);
    }
    g_clear_pointer(&progress, progress_free);
    g_source_remove(watch);
    return ok;
}

static int give_up(struct recorder *recorder, const struct probesd_session_request *request)
{
    probesd_client_stop(recorder->client);
    if (request->output == PROBESD_TO_DIRECTORY)
        unlinkat(request->fd, probesd_client_last_file(recorder->client), 0);
    return recording_withdraw(&recorder->recording);
}

static int conclude(struct recorder *recorder)
{
    struct probesd_client *client = recorder->client;
    struct trace_file *file = recorder->recording.file;
    g_autoptr(GError) error = NULL;
    int status = status_of_session(client, probesd_client_stop(client), &error);

    if (file && trace_file_awaits_content(file) && status != STATUS_FAILED &&
        !trace_file_publish(file, &error))
        status = STATUS_FAILED;
    if (error)
        log_message("%s", error->message);
    return recording_finish(&recorder->recording,
                            &(struct recording_result){status, probesd_client_bytes_written(client),
                                                       probesd_client_last_file(client)});
}

static int run(struct recorder *recorder, struct probesd_session_request *request, GError **error)
{
    struct probesd_client *client = recorder->client;
    struct recording *recording = &recorder->recording;

    if (!recording_open(recording, request->output == PROBESD_TO_FD, error))
        return STATUS_FAILED;
    request->fd =
        request->output == PROBESD_TO_FD ? recording->fd : trace_file_directory(recording->file);
    if (request->output == PROBESD_TO_FILE)
        trace_file_release(recording->file);
    probesd_client_on_snapshot(client, on_triggered_snapshot, recording->file);
    if (!client_succeeded(client, probesd_client_create(client, request), error))
        return STATUS_FAILED;
    const bool is_deferred = json_is_true(json_object_get(recorder->config, "deferred_start"));
    if (!recording_claim(recording, error) || (!is_deferred && !recording_release(recording)))
        return give_up(recorder, request);
    if (request->flags & PROBESD_DETACH)
        return STATUS_DONE;
    return follow(recorder) ? conclude(recorder) : give_up(recorder, request);
}

/* The daemon replaces an earlier trace, since this process may be gone by then. A viewer needs the
 * descriptor of the new one. */
static enum probesd_output output_of(const struct recording *recording)
{
    if (recording->writes_series)
        return PROBESD_TO_DIRECTORY;
    return !recording->flags->viewer && trace_file_awaits_content(recording->file) ? PROBESD_TO_FILE
                                                                                   : PROBESD_TO_FD;
}

static int submit(struct recorder *recorder, bool detach, GError **error)
{
    const struct recording *recording = &recorder->recording;

    /* The daemon gets a descriptor instead. */
    json_object_del(recorder->config, "output_path");
    g_autofree char *text = json_dumps(recorder->config, JSON_COMPACT);
    struct probesd_session_request request = {
        .size = sizeof request,
        .output = output_of(recording),
        .config = text,
        .series_name = recording->file ? trace_file_base_name(recording->file) : NULL,
        .command_pid = recording->command.pid,
        .flags = (detach ? PROBESD_DETACH : 0) | (recording->flags->force ? PROBESD_FORCE : 0),
    };

    if (!recording->flags->dry_run)
        return run(recorder, &request, error);
    if (!client_succeeded(recorder->client, probesd_client_check(recorder->client, &request),
                          error))
        return STATUS_FAILED;
    recording_describe(recording);
    return STATUS_DONE;
}

int remote_record(struct probesd_client *client, const struct session_flags *flags, bool detach,
                  GError **error)
{
    bool writes_series = false;
    g_autoptr(json_t) given = session_flags_to_json(flags, canonicalize, client, error);
    g_autoptr(json_t) config = given ? validate(client, given, &writes_series, error) : NULL;
    struct recorder recorder = {.client = client, .config = config, .snapshot_fd = -1};

    if (!config)
        return STATUS_FAILED;
    if (flags->print_config) {
        print_config(config);
        return STATUS_DONE;
    }
    if (detach && flags->viewer) {
        fail(error, EINVAL, "--detach goes with neither --print nor --top");
        return STATUS_BAD_USAGE;
    }
    const int status = recording_prepare(&recorder.recording, flags, config, writes_series, error)
                           ? submit(&recorder, detach, error)
                           : STATUS_FAILED;
    session_flags_locate(flags, error);
    recording_clear(&recorder.recording);
    return status;
}
