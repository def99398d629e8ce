#include "daemon/served_session.h"

#include "daemon/descriptors.h"
#include "lib/log.h"

#include <inttypes.h>

enum {
    /* Those of clients that have gone still count. */
    MAX_WAITS = 64,
    LONGEST_FAULTS = 2048,
    /* Of a user's session, in the daemon's own log. */
    MAX_UNHEARD = 100,
    /* A user chooses their session's deadlines, so those do not bound a stop by root. */
    FORCED_STOP_SECONDS = 15,
};

struct wait {
    struct served_session *served;
    struct connection *asker; /* NULL once it has gone */
    int fd;                   /* a snapshot's, or -1 */
    bool is_for_end;
};

static struct wait *begin_wait(struct served_session *served, struct connection *asker)
{
    struct wait *wait = g_new(struct wait, 1);

    *wait = (struct wait){.served = served, .asker = asker, .fd = -1};
    g_ptr_array_add(served->waits, wait);
    return wait;
}

static void end_wait(void *data, const GError *error)
{
    struct wait *wait = data;

    wait->served->snapshot_count -= wait->fd >= 0;
    descriptor_close(wait->fd);
    if (wait->asker)
        connection_answer(wait->asker, error);
    g_ptr_array_remove(wait->served->waits, wait);
}

static void note_fault(struct served_session *served, const char *text)
{
    if (served->faults->len < LONGEST_FAULTS)
        g_string_append_printf(served->faults, "%s%.*s", served->faults->len ? "; " : "",
                               LONGEST_FAULTS, text);
}

static void log_for(const struct served_session *served, const char *text)
{
    log_message("session %" PRIu64 " of uid %u: %s", served->id, served->user.uid, text);
}

static void on_message(void *data, enum probesd_log_level level, const char *text)
{
    struct served_session *served = data;
    const bool is_unheard = level != PROBESD_LOG_INFO && !served->followers->len;

    if (level == SESSION_LOG_FAULT)
        note_fault(served, text);
    if (served->daemon->settings.verbose || (is_unheard && served->user.is_root))
        log_for(served, text);
    else if (is_unheard && served->unheard_count <= MAX_UNHEARD)
        log_for(served,
                served->unheard_count++ < MAX_UNHEARD ? text : "further messages are left out");
    for (guint i = 0; i < served->followers->len; i++)
        connection_tell(served->followers->pdata[i], level, text);
}

static void announce_state(const struct served_session *served, struct connection *connection)
{
    Control__Change change = CONTROL__CHANGE__INIT;

    change.state = served->state;
    connection_announce(connection, &change);
}

static void enter_state(struct served_session *served, Control__State state)
{
    served->state = state;
    for (guint i = 0; i < served->followers->len; i++)
        announce_state(served, served->followers->pdata[i]);
}

static void release_output(struct served_session *served)
{
    g_clear_pointer(&served->session, session_free);
    if (served->file && served->has_failed_to_start)
        trace_file_withdraw(served->file);
    if (served->file)
        g_clear_pointer(&served->file, trace_file_free);
    else
        descriptor_close(served->output);
    served->output = -1;
}

static void served_session_free(struct served_session *served)
{
    release_output(served);
    g_clear_handle_id(&served->finisher, g_source_remove);
    g_clear_handle_id(&served->forced_stop, g_source_remove);
    g_ptr_array_remove(served->daemon->sessions, served);
    plugin_cache_renew(&served->daemon->plugin_cache);
    for (guint i = 0; i < served->followers->len; i++)
        ((struct connection *)served->followers->pdata[i])->session = NULL;
    g_ptr_array_unref(served->followers);
    g_ptr_array_unref(served->waits);
    g_string_free(served->faults, true);
    session_config_free(served->config);
    g_free(served->name);
    g_free(served);
}

/* The session goes first, so that the output is at rest when clients hear of the end. */
static gboolean finish(void *data)
{
    struct served_session *served = data;
    Control__Change change = CONTROL__CHANGE__INIT;
    g_autoptr(GError) too_late = NULL;

    change.state = CONTROL__STATE__ENDED;
    change.has_outcome = change.has_bytes_written = true;
    change.outcome = (Control__Outcome)served->status;
    change.bytes_written = session_counts(served->session).bytes;
    g_clear_pointer(&served->session, session_free);
    g_autofree char *last_file =
        served->file ? g_strdup(file_series_last_name(trace_file_series(served->file))) : NULL;
    change.last_file = last_file;
    release_output(served);
    change.reason = served->faults->str;
    for (guint i = 0; i < served->followers->len; i++)
        connection_announce(served->followers->pdata[i], &change);
    fail(&too_late, EIO, "the session ended first");
    while (served->waits->len) {
        struct wait *wait = served->waits->pdata[0];

        end_wait(wait, wait->is_for_end ? NULL : too_late);
    }
    served_session_free(served);
    return G_SOURCE_REMOVE;
}

/* A session must not be freed within its own callbacks. */
static void on_ended(void *data, enum status status)
{
    struct served_session *served = data;

    served->status = status;
    served->state = CONTROL__STATE__STOPPING;
    if (!served->finisher)
        served->finisher = g_idle_add_full(G_PRIORITY_DEFAULT, finish, served, NULL);
}

void served_session_abandon(struct served_session *served, const char *reason)
{
    if (!served->finisher) {
        on_message(served, SESSION_LOG_FAULT, reason);
        served->status = STATUS_FAILED;
    }
    finish(served);
}

/* Sources may act on this pid, so a client can only name a process that it has started. */
static pid_t command_pid_of(struct connection *creator, const Control__Request *request)
{
    if (!request->command_pid || peer_is_parent_of(&creator->peer, request->command_pid))
        return request->command_pid;
    connection_tell(creator, PROBESD_LOG_WARNING,
                    "the command is not a child of this client in the daemon's pid namespace, so "
                    "the sources are not told of it");
    return 0;
}

static void tell_creator(void *creator, enum probesd_log_level level, const char *text)
{
    connection_tell(creator, level, text);
}

bool served_session_check(struct connection *creator, const Control__Request *request,
                          const struct session_config *config, GError **error)
{
    const struct session_owner owner = {.message = tell_creator,
                                        .data = creator,
                                        .uid = creator->peer.uid,
                                        .command_pid = command_pid_of(creator, request)};
    struct session *session = session_new(config, &owner, error);

    if (session)
        session_free(session);
    return session != NULL;
}

static bool take_output(struct served_session *served, const struct connection *creator,
                        const Control__Request *request, int *fd, GError **error)
{
    const char *name = request->series_name ? request->series_name : request->file_name;

    if (config_writes_series(served->config) != (request->series_name != NULL))
        return fail(error, EINVAL,
                    request->series_name ? "this session writes one file, and was given a directory"
                                         : "this session writes a series of files, so it needs a "
                                           "directory and a name for them");
    if (!name) {
        if (!descriptor_check_output(*fd, &served->user, error))
            return false;
        served->output = *fd;
        *fd = -1;
        return true;
    }
    const struct directory directory = peer_directory(&served->user, creator->socket, *fd);
    if (!descriptor_check_directory(*fd, &served->user, error) ||
        !(served->file = trace_file_prepare_in(&directory, name, error)))
        return false;
    if (request->force)
        trace_file_force(served->file);
    return request->series_name || (served->output = trace_file_open(served->file, error)) >= 0;
}

static bool prime(struct served_session *served, pid_t command_pid, GError **error)
{
    const struct session_owner owner = {.message = on_message,
                                        .ended = on_ended,
                                        .data = served,
                                        .uid = served->user.uid,
                                        .command_pid = command_pid,
                                        .file = served->file};

    served->session = session_new(served->config, &owner, error);
    return served->session && session_setup(served->session, error);
}

static bool start_session(struct served_session *served, GError **error)
{
    served->has_failed_to_start = !session_start(served->session, served->output, error) ||
                                  (served->file && !trace_file_claim(served->file, error));
    return !served->has_failed_to_start;
}

bool served_session_create(struct connection *creator, const Control__Request *request,
                           struct session_config *config, int *fd, GError **error)
{
    const bool is_deferred = probesd_get_bool(config->options, "deferred_start");
    struct served_session *served = g_new(struct served_session, 1);

    *served = (struct served_session){
        .daemon = creator->daemon,
        .id = ++creator->daemon->last_session_id,
        .name = g_strdup(probesd_get_string(config->options, "unique_session_name")),
        .user = creator->peer,
        .config = config,
        .output = -1,
        .holder = request->detach ? NULL : creator,
        .is_detached = request->detach,
        .followers = g_ptr_array_new(),
        .waits = g_ptr_array_new_with_free_func(g_free),
        .faults = g_string_new(NULL),
    };
    g_ptr_array_add(served->followers, creator);
    if (!take_output(served, creator, request, fd, error) ||
        !prime(served, command_pid_of(creator, request), error) ||
        (!is_deferred && !start_session(served, error))) {
        served_session_free(served);
        return false;
    }
    creator->session = served;
    g_ptr_array_add(served->daemon->sessions, served);
    enter_state(served, is_deferred ? CONTROL__STATE__PRIMED : CONTROL__STATE__RECORDING);
    return true;
}

void served_session_join(struct served_session *served, struct connection *connection)
{
    connection->session = served;
    g_ptr_array_add(served->followers, connection);
    announce_state(served, connection);
    if (served->faults->len)
        connection_tell(connection, PROBESD_LOG_WARNING, served->faults->str);
}

void served_session_leave(struct served_session *served, struct connection *connection)
{
    connection->session = NULL;
    g_ptr_array_remove(served->followers, connection);
    for (guint i = served->waits->len; i-- > 0;) {
        struct wait *wait = served->waits->pdata[i];

        if (wait->asker != connection)
            continue;
        wait->asker = NULL;
        if (wait->is_for_end)
            end_wait(wait, NULL);
    }
    if (served->holder == connection) {
        served->holder = NULL;
        served_session_stop(served, NULL);
    }
}

bool served_session_start(struct served_session *served, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (served->state != CONTROL__STATE__PRIMED)
        return fail(error, EIO, "the session has already started");
    if (start_session(served, &failure)) {
        enter_state(served, CONTROL__STATE__RECORDING);
        return true;
    }
    note_fault(served, failure->message);
    /* At once, so that its files are gone before the client has its reply. */
    served->status = STATUS_FAILED;
    finish(served);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool can_be_asked(const struct served_session *served, GError **error)
{
    if (served->state == CONTROL__STATE__PRIMED)
        return fail(error, EIO, "the session has not started");
    return served->waits->len < MAX_WAITS ||
           fail(error, EDQUOT, "the session already has %d requests in progress", MAX_WAITS);
}

bool served_session_trigger(struct served_session *served, const char *name, uint64_t time,
                            GError **error)
{
    if (served->state == CONTROL__STATE__STOPPING)
        return fail(error, EIO, "the session is stopping");
    return can_be_asked(served, error) && session_trigger(served->session, name, time, error);
}

static void on_flushed(void *wait, bool is_complete)
{
    g_autoptr(GError) error = NULL;

    if (!is_complete)
        fail(&error, EIO,
             "the flush is incomplete: a source missed its deadline, or the output is not "
             "taking data");
    end_wait(wait, error);
}

bool served_session_flush(struct served_session *served, struct connection *asker, GError **error)
{
    if (!can_be_asked(served, error))
        return false;
    if (served->finisher)
        begin_wait(served, asker)->is_for_end = true;
    else
        session_flush(served->session, on_flushed, begin_wait(served, asker));
    return true;
}

bool served_session_snapshot(struct served_session *served, struct connection *asker, int *fd,
                             GError **error)
{
    if (served->state == CONTROL__STATE__STOPPING)
        return fail(error, EIO, "the session is stopping");
    if (!can_be_asked(served, error) || !descriptor_check_output(*fd, &asker->peer, error))
        return false;
    struct wait *wait = begin_wait(served, asker);
    served->snapshot_count++;
    wait->fd = *fd;
    *fd = -1;
    session_snapshot(served->session, wait->fd, end_wait, wait);
    return true;
}

static gboolean on_forced_stop_due(void *served)
{
    served_session_abandon(served, "root ended the session before its trace was whole");
    return G_SOURCE_REMOVE;
}

void served_session_stop(struct served_session *served, struct connection *asker)
{
    const Control__State state = served->state;

    if (asker)
        begin_wait(served, asker)->is_for_end = true;
    if (asker && asker->peer.is_root && !served->user.is_root && !served->forced_stop)
        served->forced_stop =
            g_timeout_add_seconds(FORCED_STOP_SECONDS, on_forced_stop_due, served);
    if (state == CONTROL__STATE__STOPPING)
        return;
    enter_state(served, CONTROL__STATE__STOPPING);
    if (state == CONTROL__STATE__PRIMED)
        on_ended(served, STATUS_DONE);
    else
        session_stop(served->session);
}
