#include "client/link.h"

#include "client/packet_stream.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static void replace_notice(Control__Notice **place, Control__Notice *notice)
{
    if (*place)
        control__notice__free_unpacked(*place, NULL);
    *place = notice;
}

static void hang_up(struct probesd_client *client)
{
    if (client->socket < 0)
        return;
    /* A forked child may share the socket, which would keep it in the set. */
    if (client->has_lost_daemon)
        epoll_ctl(client->poller, EPOLL_CTL_DEL, client->socket, NULL);
    close(client->socket);
    client->socket = -1;
}

static void lose_daemon(struct probesd_client *client)
{
    client->has_lost_daemon = true;
    hang_up(client);
    if (client->state != PROBESD_NO_SESSION)
        client->state = PROBESD_ENDED;
}

static bool report_lost_daemon(GError **error)
{
    return fail(error, ECONNRESET, "the daemon has gone away");
}

static void take_notice(struct probesd_client *client, Control__Notice *notice)
{
    if (notice->message && notice->message->level == WIRE_LEVEL_SNAPSHOT && client->on_snapshot)
        client->on_snapshot(client->snapshot_data, notice->message->text);
    else if (notice->message && client->on_message)
        client->on_message(client->message_data, notice->message->level != WIRE_LEVEL_INFO,
                           notice->message->text);
    if (notice->change)
        client->state = (enum probesd_state)notice->change->state;
    if (notice->reply)
        replace_notice(&client->reply, notice);
    else if (notice->change && client->state == PROBESD_ENDED)
        replace_notice(&client->ending, notice);
    else
        control__notice__free_unpacked(notice, NULL);
}

void link_receive(struct probesd_client *client)
{
    while (client->socket >= 0) {
        ProtobufCMessage *notice;
        const int result =
            wire_receive(client->socket, &control__notice__descriptor, &notice, NULL);

        if (result == -EAGAIN)
            return;
        if (result == 0)
            take_notice(client, (Control__Notice *)notice);
        else
            lose_daemon(client);
    }
}

gint64 link_deadline(int timeout_ms)
{
    return timeout_ms < 0 ? NO_DEADLINE : g_get_monotonic_time() + (gint64)timeout_ms * 1000;
}

bool link_wait(const struct probesd_client *client, gint64 deadline_us)
{
    const gint64 left_us = deadline_us - g_get_monotonic_time();
    struct epoll_event event;

    if (deadline_us != NO_DEADLINE && left_us <= 0)
        return false;
    epoll_wait(client->poller, &event, 1,
               deadline_us == NO_DEADLINE ? -1 : (int)((left_us + 999) / 1000));
    return true;
}

static bool is_success(Control__Outcome outcome, const char *reason, GError **error)
{
    return outcome == CONTROL__OUTCOME__DONE ||
           fail(error, wire_errno(outcome), "%s",
                reason && *reason ? reason : "the daemon gave no reason");
}

bool link_session_result(const struct probesd_client *client, GError **error)
{
    if (!client->ending)
        return report_lost_daemon(error);
    return is_success(client->ending->change->outcome, client->ending->change->reason, error);
}

/* Returns whether the request in progress, if any, has its result. */
static bool receive_reply(struct probesd_client *client)
{
    link_receive(client);
    if (!client->is_asking || client->reply || client->socket < 0)
        return true;
    /* The reply may be waiting for the stream to take data. */
    if (client->stream)
        packet_stream_fill(client->stream);
    return false;
}

static bool finish_request(struct probesd_client *client, GError **error)
{
    const bool wants_output =
        client->verb == CONTROL__VERB__STOP || client->verb == CONTROL__VERB__FLUSH;

    client->is_asking = false;
    /* The pipe of a refused session would keep the descriptor readable. */
    if (client->state == PROBESD_NO_SESSION)
        link_forget_session(client);
    /* The session may have ended while the request was on its way. */
    if (wants_output && client->state == PROBESD_ENDED)
        return link_session_result(client, error);
    if (!client->reply)
        return report_lost_daemon(error);
    return is_success(client->reply->reply->outcome, client->reply->reply->reason, error);
}

bool link_dispatch(struct probesd_client *client, GError **error)
{
    if (!receive_reply(client))
        return fail(error, EINPROGRESS, "the daemon has not answered yet");
    return !client->is_asking || finish_request(client, error);
}

static bool expect_reply(struct probesd_client *client, Control__Verb verb, bool is_blocking,
                         GError **error)
{
    replace_notice(&client->reply, NULL);
    client->is_asking = true;
    client->verb = verb;
    if (!is_blocking)
        return fail(error, EINPROGRESS, "the daemon has been asked");
    while (!receive_reply(client))
        link_wait(client, NO_DEADLINE);
    return finish_request(client, error);
}

bool link_check_ready(const struct probesd_client *client, GError **error)
{
    if (client->is_asking)
        return fail(error, EBUSY, "another call is still in progress");
    if (client->has_lost_daemon)
        return report_lost_daemon(error);
    return client->socket >= 0 || fail(error, ENOTCONN, "the client is not connected");
}

bool link_ask(struct probesd_client *client, const Control__Request *request, int fd,
              bool is_blocking, GError **error)
{
    g_autoptr(GBytes) message = wire_pack(&request->base);

    if (!link_check_ready(client, error))
        return false;
    const int cause = -wire_send(client->socket, message, fd);
    if (cause == EMSGSIZE)
        return fail(error, EDQUOT, "the request is over the limit of %d KiB for a message",
                    WIRE_LARGEST_MESSAGE / 1024);
    /* A daemon that has gone may have left a last word. */
    if (cause && cause != EPIPE && cause != ECONNRESET)
        return fail(error, cause, "cannot send the request: %s", g_strerror(cause));
    return expect_reply(client, request->verb, is_blocking, error);
}

static bool cannot_connect(const char *path, int cause, GError **error)
{
    const char *remedy = cause == EACCES ? "; only root and the daemon's --group may"
                         : cause == ENOENT || cause == ECONNREFUSED
                             ? "; start the daemon with probesd --listen, or by probesd.socket"
                             : "";

    return fail(error, cause, "cannot connect to %s: %s%s", path, g_strerror(cause), remedy);
}

static bool greet(struct probesd_client *client, const char *path, GError **error)
{
    struct epoll_event readable = {.events = EPOLLIN};
    struct sockaddr_un address;

    if (!wire_address(path, &address))
        return cannot_connect(path, *path ? ENAMETOOLONG : EINVAL, error);
    if (client->poller < 0 && (client->poller = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return cannot_connect(path, errno, error);
    client->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (client->socket < 0 ||
        TEMP_FAILURE_RETRY(
            connect(client->socket, (const struct sockaddr *)&address, sizeof address)) != 0 ||
        epoll_ctl(client->poller, EPOLL_CTL_ADD, client->socket, &readable) != 0)
        return cannot_connect(path, errno, error);
    if (!expect_reply(client, CONTROL__VERB__LIST, true, error))
        return false;
    return !client->reply || client->reply->reply->protocol_version == WIRE_VERSION ||
           fail(error, EPROTO, "the daemon speaks version %u of the protocol, and this library %d",
                client->reply->reply->protocol_version, WIRE_VERSION);
}

bool link_open(struct probesd_client *client, const char *path, GError **error)
{
    if (client->socket >= 0)
        return fail(error, EISCONN, "the client is already connected");
    client->has_lost_daemon = false;
    if (greet(client, path, error))
        return true;
    hang_up(client);
    return false;
}

void link_forget_session(struct probesd_client *client)
{
    if (client->buffer >= 0)
        close(client->buffer);
    client->buffer = -1;
    g_clear_pointer(&client->stream, packet_stream_free);
    replace_notice(&client->ending, NULL);
    client->state = PROBESD_NO_SESSION;
}

void link_close(struct probesd_client *client)
{
    link_forget_session(client);
    hang_up(client);
    if (client->poller >= 0)
        close(client->poller);
    replace_notice(&client->reply, NULL);
}
