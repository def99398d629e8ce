/* The calls on a client. */
#include "client/link.h"
#include "client/packet_stream.h"
#include "client/trace.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct probesd_client *probesd_client_new(void)
{
    const struct probesd_client client = {
        .socket = -1, .poller = -1, .buffer = -1, .is_blocking = true};

    return g_memdup2(&client, sizeof client);
}

void probesd_client_free(struct probesd_client *client)
{
    if (!client)
        return;
    link_close(client);
    g_clear_error(&client->error);
    g_free(client);
}

const char *probesd_client_error(const struct probesd_client *client)
{
    return client->error ? client->error->message : "";
}

void probesd_client_on_message(struct probesd_client *client, probesd_message_fn *callback,
                               void *data)
{
    client->on_message = callback;
    client->message_data = data;
}

void probesd_client_on_snapshot(struct probesd_client *client, probesd_snapshot_fn *callback,
                                void *data)
{
    client->on_snapshot = callback;
    client->snapshot_data = data;
}

int probesd_client_connect(struct probesd_client *client, const char *socket_path)
{
    GError *error = NULL;

    link_open(client, socket_path ? socket_path : PROBESD_DEFAULT_SOCKET, &error);
    return result_of(&client->error, error);
}

static int ask(struct probesd_client *client, const Control__Request *request, int fd,
               bool is_blocking)
{
    GError *error = NULL;

    link_ask(client, request, fd, is_blocking, &error);
    return result_of(&client->error, error);
}

static Control__Request request_of(Control__Verb verb)
{
    Control__Request request = CONTROL__REQUEST__INIT;

    request.verb = verb;
    return request;
}

int probesd_client_validate(struct probesd_client *client, const char *config, char **canonical,
                            bool *writes_series)
{
    Control__Request request = request_of(CONTROL__VERB__VALIDATE);

    request.config = (char *)config;
    const int result = ask(client, &request, -1, true);
    if (result < 0)
        return result;
    const Control__Reply *reply = client->reply->reply;
    if (canonical)
        *canonical = g_strdup(reply->config ? reply->config : "");
    if (writes_series)
        *writes_series = reply->writes_series;
    return 0;
}

static int ask_for_sessions(struct probesd_client *client, Control__Verb verb,
                            probesd_session_fn *callback, void *data)
{
    const Control__Request request = request_of(verb);
    const int result = ask(client, &request, -1, true);

    for (size_t i = 0; result == 0 && i < client->reply->reply->n_sessions; i++) {
        const Control__Session *row = client->reply->reply->sessions[i];

        callback(data, &(struct probesd_session_info){row->id, row->name, row->bytes_written,
                                                      row->uid, row->state, row->is_detached,
                                                      row->events, row->events_lost});
    }
    return result;
}

int probesd_client_list(struct probesd_client *client, probesd_session_fn *callback, void *data)
{
    return ask_for_sessions(client, CONTROL__VERB__LIST, callback, data);
}

int probesd_client_describe(struct probesd_client *client, probesd_session_fn *callback, void *data)
{
    return ask_for_sessions(client, CONTROL__VERB__DESCRIBE, callback, data);
}

static bool describe_session(const struct probesd_session_request *session,
                             Control__Request *request, GError **error)
{
    if (session->size != sizeof *session ||
        session->flags & ~(uint64_t)(PROBESD_DETACH | PROBESD_FORCE) ||
        session->output > PROBESD_TO_FILE)
        return fail(error, EINVAL,
                    "the request has a size, flags or an output that this library does not "
                    "know");
    if (session->output >= PROBESD_TO_DIRECTORY && !session->series_name)
        return fail(error, EINVAL, "files in a directory need a series_name");
    if (session->flags & PROBESD_DETACH && session->output < PROBESD_TO_FD)
        return fail(error, EINVAL, "a detached session needs a file or a directory to write to");
    request->config = (char *)session->config;
    request->has_command_pid = request->has_detach = true;
    request->command_pid = session->command_pid;
    request->detach = (session->flags & PROBESD_DETACH) != 0;
    if (session->output == PROBESD_TO_DIRECTORY)
        request->series_name = (char *)session->series_name;
    if (session->output == PROBESD_TO_FILE)
        request->file_name = (char *)session->series_name;
    request->has_force = request->force = (session->flags & PROBESD_FORCE) != 0;
    return true;
}

int probesd_client_check(struct probesd_client *client,
                         const struct probesd_session_request *request)
{
    Control__Request message = request_of(CONTROL__VERB__CHECK);
    GError *error = NULL;

    if (describe_session(request, &message, &error))
        link_ask(client, &message, -1, true, &error);
    return result_of(&client->error, error);
}

static bool make_room_for_session(struct probesd_client *client, GError **error)
{
    if (!link_check_ready(client, error))
        return false;
    if (client->state != PROBESD_NO_SESSION && client->state != PROBESD_ENDED)
        return fail(error, EINVAL, "this client already has a session");
    link_forget_session(client);
    return true;
}

static bool create(struct probesd_client *client, const struct probesd_session_request *request,
                   GError **error)
{
    Control__Request message = request_of(CONTROL__VERB__CREATE);
    const bool is_stream = request->output == PROBESD_TO_STREAM;
    int fd = -1;

    if (!describe_session(request, &message, error) || !make_room_for_session(client, error))
        return false;
    if (request->output >= PROBESD_TO_FD)
        return link_ask(client, &message, request->fd, client->is_blocking, error);
    if (is_stream)
        client->stream = packet_stream_new(client->poller, &fd);
    else
        fd = client->buffer = memfd_create("probesd-trace", MFD_CLOEXEC);
    if (fd < 0)
        return fail(error, errno, "cannot make the output: %s", g_strerror(errno));
    const bool ok = link_ask(client, &message, fd, client->is_blocking, error);
    if (is_stream)
        close(fd);
    return ok;
}

int probesd_client_create(struct probesd_client *client,
                          const struct probesd_session_request *request)
{
    GError *error = NULL;

    create(client, request, &error);
    return result_of(&client->error, error);
}

int probesd_client_attach(struct probesd_client *client, const char *name)
{
    Control__Request request = request_of(CONTROL__VERB__ATTACH);
    GError *error = NULL;

    request.name = (char *)name;
    if (make_room_for_session(client, &error))
        link_ask(client, &request, -1, client->is_blocking, &error);
    return result_of(&client->error, error);
}

static int command(struct probesd_client *client, Control__Verb verb, int fd)
{
    const Control__Request request = request_of(verb);

    return ask(client, &request, fd, client->is_blocking);
}

static int command_unless_ended(struct probesd_client *client, Control__Verb verb)
{
    GError *error = NULL;

    if (client->state != PROBESD_ENDED || client->is_asking)
        return command(client, verb, -1);
    link_session_result(client, &error);
    return result_of(&client->error, error);
}

int probesd_client_start(struct probesd_client *client)
{
    return command(client, CONTROL__VERB__START, -1);
}

int probesd_client_flush(struct probesd_client *client)
{
    return command_unless_ended(client, CONTROL__VERB__FLUSH);
}

int probesd_client_snapshot(struct probesd_client *client, int fd)
{
    return command(client, CONTROL__VERB__SNAPSHOT, fd);
}

int probesd_client_trigger(struct probesd_client *client, const char *name)
{
    Control__Request request = request_of(CONTROL__VERB__TRIGGER);

    request.name = (char *)name;
    request.has_is_for_all = true;
    request.is_for_all = client->state == PROBESD_NO_SESSION;
    return ask(client, &request, -1, client->is_blocking);
}

int probesd_client_stop(struct probesd_client *client)
{
    return command_unless_ended(client, CONTROL__VERB__STOP);
}

static bool has_session(const struct probesd_client *client, GError **error)
{
    return client->state != PROBESD_NO_SESSION || fail(error, ESRCH, "this client has no session");
}

static bool wait_for_end(struct probesd_client *client, int timeout_ms, GError **error)
{
    const gint64 deadline = link_deadline(timeout_ms);

    if (!has_session(client, error))
        return false;
    for (link_receive(client); client->state != PROBESD_ENDED; link_receive(client)) {
        if (client->stream)
            packet_stream_fill(client->stream);
        if (!link_wait(client, deadline))
            return fail(error, ETIMEDOUT, "the session has not ended");
    }
    return link_session_result(client, error);
}

int probesd_client_wait(struct probesd_client *client, int timeout_ms)
{
    GError *error = NULL;

    wait_for_end(client, timeout_ms, &error);
    return result_of(&client->error, error);
}

enum probesd_state probesd_client_state(const struct probesd_client *client)
{
    return client->state;
}

uint64_t probesd_client_bytes_written(const struct probesd_client *client)
{
    return client->ending ? client->ending->change->bytes_written : 0;
}

const char *probesd_client_last_file(const struct probesd_client *client)
{
    const char *name = client->ending ? client->ending->change->last_file : NULL;

    return name ? name : "";
}

void probesd_client_set_blocking(struct probesd_client *client, bool is_blocking)
{
    client->is_blocking = is_blocking;
}

int probesd_client_fd(const struct probesd_client *client)
{
    return client->poller;
}

int probesd_client_dispatch(struct probesd_client *client)
{
    GError *error = NULL;

    link_dispatch(client, &error);
    return result_of(&client->error, error);
}

/* Once the session has ended, all that it wrote is in the pipe. */
static void end_stream(const struct probesd_client *client, int framing, GError **error)
{
    if (framing == -ENODATA || !client->ending)
        fail(error, ENODATA, "the trace is cut: %s",
             client->ending ? "it ends within a packet" : "the daemon has gone away");
    else
        link_session_result(client, error);
}

/* Returns false without an error after the last. */
static bool next_packet(struct probesd_client *client, const void **packet, size_t *size,
                        int timeout_ms, GError **error)
{
    const gint64 deadline = link_deadline(timeout_ms);

    if (!has_session(client, error))
        return false;
    if (!client->stream)
        return fail(error, EINVAL, "the session's output is not a stream");
    for (;;) {
        const int framing = packet_stream_next(client->stream, packet, size);

        if (framing == 1)
            return true;
        if (framing == -EBADMSG)
            return fail(error, EBADMSG, "the stream is corrupt");
        if (client->state == PROBESD_ENDED) {
            end_stream(client, framing, error);
            return false;
        }
        link_receive(client);
        if (client->state != PROBESD_ENDED && !link_wait(client, deadline))
            return fail(error, EAGAIN, "no packet has come yet");
    }
}

int probesd_client_next_packet(struct probesd_client *client, const void **packet, size_t *size,
                               int timeout_ms)
{
    GError *error = NULL;

    return next_packet(client, packet, size, timeout_ms, &error) ? 1
                                                                 : result_of(&client->error, error);
}

static bool take_trace(struct probesd_client *client, struct probesd_trace **trace, GError **error)
{
    *trace = NULL;
    if (client->state != PROBESD_ENDED)
        return fail(error, EINVAL, "the trace is taken after the session's end");
    if (client->buffer < 0)
        return fail(error, EINVAL, "the session's output is not a buffer, or it has been taken");
    *trace = probesd_trace_read(client->buffer);
    if (!*trace)
        return fail(error, errno, "cannot read the trace: %s", g_strerror(errno));
    (*trace)->is_unfinished = !client->ending;
    close(client->buffer);
    client->buffer = -1;
    return true;
}

int probesd_client_take_trace(struct probesd_client *client, struct probesd_trace **trace)
{
    GError *error = NULL;

    take_trace(client, trace, &error);
    return result_of(&client->error, error);
}
