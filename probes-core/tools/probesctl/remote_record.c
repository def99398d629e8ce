#include "tools/probesctl/remote_record.h"

#include "lib/log.h"
#include "tools/common/progress.h"
#include "tools/common/record.h"
#include "tools/common/signals.h"
#include "tools/common/traced_command.h"

#include <errno.h>
#include <glib-unix.h>

struct recording {
    struct probesd_client *client;
    json_t *config;
    bool writes_series;
    struct trace_file *file;
    struct file_series *snapshots; /* made at the first SIGUSR1 */
    struct traced_command command;
    guint signals;
    bool must_stop;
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

/* Into numbered files beside the output, as probesd does. */
static bool save_snapshot(struct recording *recording, GError **error)
{
    if (!recording->snapshots)
        recording->snapshots =
            file_series_new(trace_file_directory(recording->file),
                            trace_file_base_name(recording->file), geteuid(), getegid(), error);
    const int fd = recording->snapshots ? file_series_add(recording->snapshots, true, error) : -1;
    if (fd < 0)
        return false;
    const bool is_whole =
        client_succeeded(recording->client, probesd_client_snapshot(recording->client, fd), error);
    close(fd);
    if (!file_series_finish(recording->snapshots, is_whole, error))
        return false;
    log_message("saved %s", file_series_last_name(recording->snapshots));
    return true;
}

static void on_signal(void *data, int signal_number)
{
    struct recording *recording = data;
    g_autoptr(GError) error = NULL;

    if (signal_number != SIGUSR1)
        recording->must_stop |= traced_command_note_signal(&recording->command, signal_number);
    else if (json_object_get(recording->config, "trigger_config"))
        client_succeeded(recording->client, probesd_client_trigger(recording->client, NULL),
                         &error);
    else
        save_snapshot(recording, &error);
    if (error)
        log_message("SIGUSR1 does nothing: %s", error->message);
}

static gboolean on_notice(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *client)
{
    probesd_client_dispatch(client);
    return G_SOURCE_CONTINUE;
}

/* The command of a deferred session runs when somebody starts that. */
static bool release_when_started(struct recording *recording, GError **error)
{
    const bool is_held = recording->command.pid && recording->command.gate >= 0;

    return !is_held || probesd_client_state(recording->client) == PROBESD_PRIMED ||
           traced_command_release(&recording->command, error);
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

static bool follow(struct recording *recording, GError **error)
{
    struct probesd_client *client = recording->client;
    const guint watch = g_unix_fd_add(probesd_client_fd(client), G_IO_IN, on_notice, client);
    struct progress *progress =
        progress_new(recording->file, recording->command.pid != 0, count_progress, client);
    bool ok = true;

    while (ok && !recording->must_stop && probesd_client_state(client) != PROBESD_ENDED) {
        g_main_context_iteration(NULL, true);
        if (probesd_client_state(client) == PROBESD_RECORDING)
            ok = release_when_started(recording, error);
    }
    g_clear_pointer(&progress, progress_free);
    g_source_remove(watch);
    return ok;
}

static int run(struct recording *recording, struct probesd_session_request *request, GError **error)
{
    struct probesd_client *client = recording->client;

    request->fd = recording->writes_series ? trace_file_directory(recording->file)
                                           : trace_file_open(recording->file, error);
    if (request->fd < 0 || !(recording->signals = watch_signals(on_signal, recording, error)) ||
        !client_succeeded(client, probesd_client_create(client, request), error))
        return STATUS_FAILED;
    if (!release_when_started(recording, error) || !trace_file_publish(recording->file, error)) {
        probesd_client_stop(client);
        if (recording->writes_series)
            unlinkat(request->fd, probesd_client_last_file(client), 0);
        return STATUS_FAILED;
    }
    if (request->flags & PROBESD_DETACH)
        return STATUS_DONE;
    if (!follow(recording, error))
        return STATUS_FAILED;

    const int status = status_of_session(client, probesd_client_stop(client), error);
    if (*error || !trace_file_close(recording->file, error))
        return STATUS_FAILED;
    traced_command_end(&recording->command);
    if (recording->writes_series)
        announce_series(recording->file, probesd_client_last_file(client));
    else
        announce_trace(recording->file, probesd_client_bytes_written(client));
    return recording->command.failure ? recording->command.failure : status;
}

static bool prepare(struct recording *recording, char *const *command, GError **error)
{
    const char *path = json_string_value(json_object_get(recording->config, "output_path"));

    recording->file = trace_file_prepare(path ? path : "", error);
    /* The daemon gets a descriptor instead. */
    json_object_del(recording->config, "output_path");
    if (!recording->file)
        return false;
    if (recording->writes_series && trace_file_directory(recording->file) < 0)
        return fail(error, EINVAL, "a session that writes several files needs a file name for -o");
    return !command || traced_command_hold(&recording->command, command,
                                           trace_file_is_stdout(recording->file), error);
}

static int submit(struct recording *recording, bool dry_run, bool detach, GError **error)
{
    g_autofree char *text = json_dumps(recording->config, JSON_COMPACT);
    struct probesd_session_request request = {
        .size = sizeof request,
        .output = recording->writes_series ? PROBESD_TO_DIRECTORY : PROBESD_TO_FD,
        .config = text,
        .series_name = trace_file_base_name(recording->file),
        .command_pid = recording->command.pid,
        .flags = detach ? PROBESD_DETACH : 0,
    };

    if (!dry_run)
        return run(recording, &request, error);
    if (!client_succeeded(recording->client, probesd_client_check(recording->client, &request),
                          error))
        return STATUS_FAILED;
    log_message("the session is valid, and would write %s", trace_file_name(recording->file));
    return STATUS_DONE;
}

int remote_record(struct probesd_client *client, const struct session_flags *flags, bool detach,
                  GError **error)
{
    struct recording recording = {.client = client};
    g_autoptr(json_t) given = session_flags_to_json(flags, canonicalize, client, error);
    g_autoptr(json_t) config =
        given ? validate(client, given, &recording.writes_series, error) : NULL;
    int status = STATUS_FAILED;

    recording.config = config;
    if (config && flags->print_config) {
        print_config(config);
        status = STATUS_DONE;
    } else if (config && prepare(&recording, flags->command, error)) {
        status = submit(&recording, flags->dry_run, detach, error);
    }
    traced_command_end(&recording.command);
    g_clear_pointer(&recording.snapshots, file_series_free);
    g_clear_pointer(&recording.file, trace_file_free);
    g_clear_handle_id(&recording.signals, g_source_remove);
    return status;
}
