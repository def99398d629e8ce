#include "daemon/connection.h"

#include "daemon/descriptors.h"
#include "host/session_owner.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

enum {
    /* Beyond this, a client misses its session's messages. Replies and changes are few. */
    MAX_UNSENT = 256 * 1024,
    LONGEST_TEXT = 4096,
};

static void update_watch(struct connection *connection);

static void send_unsent(struct connection *connection)
{
    for (GBytes *message; (message = g_queue_peek_head(&connection->unsent));) {
        const int result = wire_send(connection->socket, message, -1);

        if (result == -EAGAIN)
            break;
        /* The watch then sees the end of the connection. */
        if (result < 0)
            shutdown(connection->socket, SHUT_RDWR);
        connection->unsent_size -= g_bytes_get_size(message);
        g_bytes_unref(g_queue_pop_head(&connection->unsent));
    }
    update_watch(connection);
}

static void post(struct connection *connection, const Control__Notice *notice)
{
    GBytes *message = wire_pack(&notice->base);

    g_queue_push_tail(&connection->unsent, message);
    connection->unsent_size += g_bytes_get_size(message);
    send_unsent(connection);
}

static void refuse_message(struct connection *connection, int cause)
{
    g_autoptr(GError) error = NULL;

    if (cause == EMSGSIZE)
        fail(&error, EDQUOT, "the request is over the limit of %d KiB for a message",
             WIRE_LARGEST_MESSAGE / 1024);
    else
        fail(&error, EINVAL, "the request is not a message of the control protocol");
    connection_answer(connection, error);
}

/* Takes one request, so that clients get their turns. Returns false at the connection's end. */
static bool receive(struct connection *connection)
{
    g_autoptr(GArray) fds = g_array_new(false, false, sizeof(int));
    ProtobufCMessage *request;
    const int result =
        wire_receive(connection->socket, &control__request__descriptor, &request, fds);

    if (result == 0) {
        connection->awaits_reply = true;
        connection->handlers->request(connection, (const Control__Request *)request,
                                      fds->len ? &g_array_index(fds, int, 0) : &(int){-1});
        protobuf_c_message_free_unpacked(request, NULL);
        update_watch(connection);
    }
    descriptors_close((const int *)(const void *)fds->data, fds->len);
    if (result != -EMSGSIZE && result != -EBADMSG)
        return result == 0 || result == -EAGAIN;
    refuse_message(connection, -result);
    return true;
}

static gboolean on_ready(int socket G_GNUC_UNUSED, GIOCondition condition, void *data)
{
    struct connection *connection = data;

    if (condition & G_IO_OUT)
        send_unsent(connection);
    if (condition & (G_IO_HUP | G_IO_ERR) || (condition & G_IO_IN && !receive(connection)))
        connection->handlers->closed(connection);
    return G_SOURCE_CONTINUE;
}

static void update_watch(struct connection *connection)
{
    const GIOCondition wanted = G_IO_HUP | G_IO_ERR |
                                (connection->unsent.length  ? G_IO_OUT
                                 : connection->awaits_reply ? 0
                                                            : G_IO_IN);

    if (wanted == connection->watched)
        return;
    g_clear_handle_id(&connection->watch, g_source_remove);
    connection->watch = g_unix_fd_add(connection->socket, wanted, on_ready, connection);
    connection->watched = wanted;
}

struct connection *connection_new(struct daemon *daemon, int socket,
                                  const struct connection_handlers *handlers)
{
    struct connection *connection = g_new(struct connection, 1);

    *connection = (struct connection){
        .daemon = daemon, .handlers = handlers, .socket = socket, .awaits_reply = true};
    return connection;
}

void connection_free(struct connection *connection)
{
    g_clear_handle_id(&connection->watch, g_source_remove);
    g_queue_clear_full(&connection->unsent, (GDestroyNotify)g_bytes_unref);
    /* Unread requests may hold descriptors. */
    descriptor_close(connection->socket);
    g_free(connection);
}

void connection_reply(struct connection *connection, Control__Reply *reply)
{
    Control__Notice notice = CONTROL__NOTICE__INIT;
    Control__Reply too_large = CONTROL__REPLY__INIT;

    notice.reply = reply;
    if (control__notice__get_packed_size(&notice) > WIRE_LARGEST_MESSAGE) {
        too_large.outcome = CONTROL__OUTCOME__OVER_LIMIT;
        too_large.reason = (char *)"the reply would be over the limit for a message";
        notice.reply = &too_large;
    }
    connection->awaits_reply = false;
    post(connection, &notice);
}

void connection_answer(struct connection *connection, const GError *error)
{
    g_autofree char *reason = error ? g_strndup(error->message, LONGEST_TEXT) : NULL;
    Control__Reply reply = CONTROL__REPLY__INIT;

    reply.outcome = wire_outcome(error ? error->code : 0);
    reply.reason = reason;
    connection_reply(connection, &reply);
}

void connection_tell(struct connection *connection, enum probesd_log_level level, const char *text)
{
    g_autofree char *shortened = g_strndup(text, LONGEST_TEXT);
    Control__Message message = CONTROL__MESSAGE__INIT;
    Control__Notice notice = CONTROL__NOTICE__INIT;

    message.level = level == PROBESD_LOG_INFO                 ? WIRE_LEVEL_INFO
                    : level == SESSION_LOG_TRIGGERED_SNAPSHOT ? WIRE_LEVEL_SNAPSHOT
                                                              : WIRE_LEVEL_WARNING;
    message.text = shortened;
    notice.message = &message;
    if (connection->unsent_size < MAX_UNSENT)
        post(connection, &notice);
}

void connection_announce(struct connection *connection, Control__Change *change)
{
    Control__Notice notice = CONTROL__NOTICE__INIT;

    notice.change = change;
    post(connection, &notice);
}
