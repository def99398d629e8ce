#include "daemon/requests.h"

#include "daemon/limits.h"
#include "daemon/served_session.h"
#include "lib/clock.h"

enum {
    LONGEST_NAME = 128
};

/* One request in hand. Its handler replies, or sees that a reply follows, or else fails. */
struct call {
    struct connection *connection;
    const struct daemon *daemon;
    const struct peer *peer;
    const Control__Request *request;
    int *fd;
    GError **error;
};

static bool succeed(const struct call *call)
{
    connection_answer(call->connection, NULL);
    return true;
}

static json_t *parse_config(const struct call *call)
{
    const char *text = call->request->config;
    json_error_t problem;
    json_t *given = json_loads(text ? text : "", JSON_REJECT_DUPLICATES, &problem);

    if (!given)
        fail(call->error, EINVAL, "the configuration is not valid JSON: line %d, column %d: %s",
             problem.line, problem.column, problem.text);
    return given;
}

static bool writes_series(const struct call *call, json_t *given)
{
    struct session_config *config =
        session_config_new(call->daemon->registry, given, call->peer->is_root, NULL);
    const bool does = config && config_writes_series(config);

    g_clear_pointer(&config, session_config_free);
    return does;
}

static bool validate(const struct call *call)
{
    g_autoptr(json_t) given = parse_config(call);
    g_autoptr(json_t) clean =
        given ? config_validate(call->daemon->registry, given, call->peer->is_root, call->error)
              : NULL;
    Control__Reply reply = CONTROL__REPLY__INIT;

    if (!clean)
        return false;
    reply.config = json_dumps(clean, JSON_COMPACT);
    reply.has_writes_series = true;
    reply.writes_series = writes_series(call, clean);
    connection_reply(call->connection, &reply);
    free(reply.config);
    return true;
}

static struct served_session *session_at(const struct call *call, guint index)
{
    return call->daemon->sessions->pdata[index];
}

static bool is_own(const struct call *call, const struct served_session *served)
{
    return served->user.uid == call->peer->uid;
}

static bool is_visible(const struct call *call, const struct served_session *served)
{
    return call->peer->is_root || is_own(call, served);
}

static struct served_session *find_own(const struct call *call, const char *name)
{
    for (guint i = 0; *name && i < call->daemon->sessions->len; i++)
        if (is_own(call, session_at(call, i)) && strcmp(session_at(call, i)->name, name) == 0)
            return session_at(call, i);
    return NULL;
}

static bool check_config(const struct call *call, const struct session_config *config)
{
    const char *name = probesd_get_string(config->options, "unique_session_name");

    if (*probesd_get_string(config->options, "output_path"))
        return fail(call->error, EINVAL,
                    "output_path: the daemon opens no path; pass it a descriptor");
    if (strlen(name) > LONGEST_NAME)
        return fail(call->error, EINVAL, "a session's name has at most %d bytes", LONGEST_NAME);
    if (call->request->detach && !*name)
        return fail(call->error, EINVAL,
                    "a detached session needs a name: --name, or unique_session_name");
    if (find_own(call, name))
        return fail(call->error, EEXIST, "you already have a session called \"%s\"", name);
    return limits_admit_session(call->daemon, call->peer, config, call->error);
}

static struct session_config *admit_config(const struct call *call)
{
    g_autoptr(json_t) given = parse_config(call);
    struct session_config *config =
        given ? session_config_new(call->daemon->registry, given, call->peer->is_root, call->error)
              : NULL;

    if (config && !check_config(call, config))
        g_clear_pointer(&config, session_config_free);
    return config;
}

static bool check(const struct call *call)
{
    struct session_config *config = admit_config(call);
    const bool ok =
        config && served_session_check(call->connection, call->request, config, call->error);

    g_clear_pointer(&config, session_config_free);
    return ok && succeed(call);
}

static bool has_session(const struct call *call)
{
    return call->connection->session ||
           fail(call->error, ESRCH, "this connection has no session, or it is over");
}

static bool has_no_session(const struct call *call)
{
    return !call->connection->session ||
           fail(call->error, EINVAL, "this connection already has a session");
}

static bool create(const struct call *call)
{
    if (!call->daemon->listener)
        return fail(call->error, EIO, "the daemon is shutting down");
    struct session_config *config = has_no_session(call) ? admit_config(call) : NULL;
    return config &&
           served_session_create(call->connection, call->request, config, call->fd, call->error) &&
           succeed(call);
}

/* Names belong to users, so root may see several sessions with the same one. */
static struct served_session *find_visible(const struct call *call, const char *name)
{
    struct served_session *found = find_own(call, name);
    guint64 id = 0;
    guint matches = 0;

    if (found)
        return found;
    g_ascii_string_to_unsigned(name, 10, 1, G_MAXUINT64, &id, NULL);
    for (guint i = 0; *name && i < call->daemon->sessions->len; i++) {
        struct served_session *served = session_at(call, i);

        if (!is_visible(call, served))
            continue;
        if (served->id == id)
            return served;
        if (strcmp(served->name, name) == 0 && matches++ == 0)
            found = served;
    }
    if (matches == 0)
        fail(call->error, ESRCH, "there is no session \"%s\"", name);
    else if (matches > 1)
        fail(call->error, EINVAL, "several users have a session \"%s\"; give its number", name);
    return matches == 1 ? found : NULL;
}

static bool attach(const struct call *call)
{
    const char *name = call->request->name ? call->request->name : "";
    struct served_session *served = has_no_session(call) ? find_visible(call, name) : NULL;

    if (served)
        served_session_join(served, call->connection);
    return served && succeed(call);
}

static Control__Session row_of(const struct served_session *served)
{
    const struct session_counts counts = session_counts(served->session);
    Control__Session row = CONTROL__SESSION__INIT;

    row.id = served->id;
    row.name = served->name;
    row.uid = served->user.uid;
    row.state = served->state;
    row.is_detached = served->is_detached;
    row.bytes_written = counts.bytes;
    row.has_events = row.has_events_lost = true;
    row.events = counts.events;
    row.events_lost = counts.lost;
    return row;
}

static bool describe(const struct call *call)
{
    Control__Reply reply = CONTROL__REPLY__INIT;

    if (!has_session(call))
        return false;
    Control__Session row = row_of(call->connection->session);
    Control__Session *rows[] = {&row};
    reply.n_sessions = 1;
    reply.sessions = rows;
    connection_reply(call->connection, &reply);
    return true;
}

static bool list(const struct call *call)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    Control__Reply reply = CONTROL__REPLY__INIT;

    for (guint i = 0; i < call->daemon->sessions->len; i++) {
        const struct served_session *served = session_at(call, i);
        const Control__Session row = row_of(served);

        if (is_visible(call, served))
            g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
    }
    reply.n_sessions = rows->len;
    reply.sessions = (Control__Session **)rows->pdata;
    connection_reply(call->connection, &reply);
    return true;
}

static bool trigger(const struct call *call)
{
    const char *name = call->request->name;
    const uint64_t now = trace_time();
    guint takers = 0;

    if (name ? !*name || strlen(name) > LONGEST_NAME || !g_utf8_validate(name, -1, NULL)
             : call->request->is_for_all)
        return fail(call->error, EINVAL, "a trigger's name is 1 to %d bytes of UTF-8",
                    LONGEST_NAME);
    if (!call->request->is_for_all)
        return has_session(call) &&
               served_session_trigger(call->connection->session, name, now, call->error) &&
               succeed(call);
    for (guint i = 0; i < call->daemon->sessions->len; i++)
        takers += is_own(call, session_at(call, i)) &&
                  served_session_trigger(session_at(call, i), name, now, NULL);
    return takers ? succeed(call)
                  : fail(call->error, ESRCH,
                         "none of your running sessions takes the trigger \"%s\"", name);
}

static bool control_session(const struct call *call)
{
    struct served_session *served = call->connection->session;

    if (!has_session(call))
        return false;
    switch (call->request->verb) {
    case CONTROL__VERB__START:
        return served_session_start(served, call->error) && succeed(call);
    case CONTROL__VERB__FLUSH:
        return served_session_flush(served, call->connection, call->error);
    case CONTROL__VERB__SNAPSHOT:
        return limits_admit_snapshot(served, call->peer, call->error) &&
               served_session_snapshot(served, call->connection, call->fd, call->error);
    default:
        served_session_stop(served, call->connection);
        return true;
    }
}

void serve_request(struct connection *connection, const Control__Request *request, int *fd)
{
    static bool (*const handlers[])(const struct call *) = {
        [CONTROL__VERB__VALIDATE] = validate,
        [CONTROL__VERB__CHECK] = check,
        [CONTROL__VERB__CREATE] = create,
        [CONTROL__VERB__ATTACH] = attach,
        [CONTROL__VERB__LIST] = list,
        [CONTROL__VERB__START] = control_session,
        [CONTROL__VERB__FLUSH] = control_session,
        [CONTROL__VERB__SNAPSHOT] = control_session,
        [CONTROL__VERB__TRIGGER] = trigger,
        [CONTROL__VERB__STOP] = control_session,
        [CONTROL__VERB__DESCRIBE] = describe,
    };
    g_autoptr(GError) error = NULL;
    const struct call call = {connection, connection->daemon, &connection->peer, request, fd,
                              &error};
    const unsigned verb = (unsigned)request->verb;

    if (verb < G_N_ELEMENTS(handlers) && handlers[verb])
        handlers[verb](&call);
    else
        fail(&error, EINVAL, "this daemon does not know the request %u", verb);
    if (error)
        connection_answer(connection, error);
}
