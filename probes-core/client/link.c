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

static int report_lost_daemon(struct probesd_client *client)
{
    return give_reason(client->reason, ECONNRESET, "the daemon has gone away");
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

static int result_of(struct probesd_client *client, Control__Outcome outcome, const char *reason)
{
    const int code = wire_errno(outcome);

    return code ? give_reason(client->reason, code, "%s",
                              reason && *reason ? reason : "the daemon gave no reason")
                : 0;
}

int link_session_result(struct probesd_client *client)
{
    if (!client->ending)
        return report_lost_daemon(client);
    return result_of(client, client->ending->change->outcome, client->ending->change->reason);
}

static int finish_request(struct probesd_client *client)
{
    const bool wants_output =
        client->verb == CONTROL__VERB__STOP || client->verb == CONTROL__VERB__FLUSH;

    client->is_asking = false;
    /* The pipe of a refused session would keep the descriptor readable. */
    if (client->state == PROBESD_NO_SESSION)
        link_forget_session(client);
    /* The session may have ended while the request was on its way. */
    if (wants_output && client->state == PROBESD_ENDED)
        return link_session_result(client);
    if (!client->reply)
        return report_lost_daemon(client);
    return result_of(client, client->reply->reply->outcome, client->reply->reply->reason);
}

int probesd_client_dispatch(struct probesd_client *client)
{
    link_receive(client);
    if (!client->is_asking)
        return 0;
    if (client->reply || client->socket < 0)
        return finish_request(client);
    /* The reply may be waiting for the stream to take data. */
    if (client->stream)
        packet_stream_fill(client->stream);
    return give_reason(client->reason, EINPROGRESS, "the daemon has not answered yet");
}

static int await_result(struct probesd_client *client)
{
    int result;

    while ((result = probesd_client_dispatch(client)) == -EINPROGRESS)
        link_wait(client, NO_DEADLINE);
    return result;
}

int link_check_ready(struct probesd_client *client)
{
    if (client->is_asking)
        return give_reason(client->reason, EBUSY, "another call is still in progress");
    if (client->has_lost_daemon)
        return report_lost_daemon(client);
    return client->socket < 0 ? give_reason(client->reason, ENOTCONN, "the client is not connected")
                              : 0;
}

int link_ask(struct probesd_client *client, const Control__Request *request, int fd,
             bool is_blocking)
{
    g_autoptr(GBytes) message = wire_pack(&request->base);
    int result = link_check_ready(client);

    if (result < 0)
        return result;
    result = wire_send(client->socket, message, fd);
    if (result == -EMSGSIZE)
        return give_reason(client->reason, EDQUOT,
                           "the request is over the limit of %d KiB for a message",
                           WIRE_LARGEST_MESSAGE / 1024);
    /* A daemon that has gone may have left a last word. */
    if (result < 0 && result != -EPIPE && result != -ECONNRESET)
        return give_reason(client->reason, -result, "cannot send the request: %s",
                           g_strerror(-result));
    replace_notice(&client->reply, NULL);
    client->is_asking = true;
    client->verb = request->verb;
    return is_blocking ? await_result(client)
                       : give_reason(client->reason, EINPROGRESS, "the daemon has been asked");
}

static int cannot_connect(struct probesd_client *client, const char *path, int cause)
{
    const char *remedy = cause == EACCES ? "; only root and the daemon's --group may"
                         : cause == ENOENT || cause == ECONNREFUSED
                             ? "; start the daemon with probesd --listen, or by probesd.socket"
                             : "";

    return give_reason(client->reason, cause, "cannot connect to %s: %s%s", path, g_strerror(cause),
                       remedy);
}

static int greet(struct probesd_client *client, const char *path)
{
    struct epoll_event readable = {.events = EPOLLIN};
    struct sockaddr_un address;

    if (!wire_address(path, &address))
        return cannot_connect(client, path, *path ? ENAMETOOLONG : EINVAL);
    if (client->poller < 0 && (client->poller = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return cannot_connect(client, path, errno);
    client->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (client->socket < 0 ||
        TEMP_FAILURE_RETRY(
            connect(client->socket, (const struct sockaddr *)&address, sizeof address)) != 0 ||
        epoll_ctl(client->poller, EPOLL_CTL_ADD, client->socket, &readable) != 0)
        return cannot_connect(client, path, errno);
    replace_notice(&client->reply, NULL);
    client->is_asking = true;
    client->verb = CONTROL__VERB__LIST;

    const int result = await_result(client);
    if (result == 0 && client->reply && client->reply->reply->protocol_version != WIRE_VERSION)
        return give_reason(client->reason, EPROTO,
                           "the daemon speaks version %u of the protocol, and this library %d",
                           client->reply->reply->protocol_version, WIRE_VERSION);
    return result;
}

int link_open(struct probesd_client *client, const char *path)
{
    if (client->socket >= 0)
        return give_reason(client->reason, EISCONN, "the client is already connected");
    client->has_lost_daemon = false;

    const int result = greet(client, path);
    if (result < 0)
        hang_up(client);
    return result;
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
