#include "traced/link.h"

#include "lib/message_init.h"
#include "protocol/wire.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

enum {
    CANCEL_CHECK_MS = 50
};

struct link {
    int socket;
    struct link_owner owner;
    pthread_t loop_thread;
    guint input_watch;
    guint output_watch;
    int descriptor;
    Traced__Frame *binding; /* the service's answer, with the numbers of its methods */
    size_t input_size;
    uint8_t input[LARGEST_FRAME];

    pthread_mutex_t lock;
    uint64_t last_request;
    GByteArray *output;
};

/* Returns whether nothing is left to send. Reading finds out about a socket that has failed. */
static bool send_output(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    GByteArray *output = link->output;
    const ssize_t sent =
        output->len ? send(link->socket, output->data, output->len, MSG_DONTWAIT | MSG_NOSIGNAL)
                    : 0;
    const bool has_failed = sent < 0 && errno != EAGAIN && errno != EINTR;

    if (has_failed)
        shutdown(link->socket, SHUT_RDWR);
    g_byte_array_remove_range(output, 0, has_failed ? output->len : (guint)MAX(sent, 0));
    const bool is_empty = output->len == 0;
    pthread_mutex_unlock(&link->lock);
    return is_empty;
}

static gboolean on_writable(int socket G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            void *data)
{
    struct link *link = data;

    if (send_output(link))
        link->output_watch = 0;
    return link->output_watch != 0;
}

static uint64_t send_frame(struct link *link, Traced__Frame *frame)
{
    pthread_mutex_lock(&link->lock);
    frame->has_request = true;
    frame->request = ++link->last_request;
    const uint32_t size = (uint32_t)traced__frame__get_packed_size(frame);
    const guint start = g_byte_array_append(link->output, (const uint8_t *)&size, sizeof size)->len;
    traced__frame__pack(frame, g_byte_array_set_size(link->output, start + size)->data + start);
    pthread_mutex_unlock(&link->lock);

    if (!send_output(link) && pthread_equal(pthread_self(), link->loop_thread) &&
        !link->output_watch)
        link->output_watch = g_unix_fd_add(link->socket, G_IO_OUT, on_writable, link);
    return frame->request;
}

bool link_drain(struct link *link, const atomic_bool *cancelled)
{
    while (!send_output(link) && !atomic_load(cancelled))
        poll(&(struct pollfd){.fd = link->socket, .events = POLLOUT}, 1, CANCEL_CHECK_MS);
    return !atomic_load(cancelled);
}

/* 0 is none, and the service refuses it. */
static uint32_t method_id(const Traced__Frame__Bound *bound, const char *name)
{
    for (size_t i = 0; i < bound->n_methods; i++)
        if (g_strcmp0(bound->methods[i]->name, name) == 0)
            return bound->methods[i]->id;
    return 0;
}

static uint64_t call(struct link *link, const char *method, const ProtobufCMessage *arguments,
                     bool needs_reply)
{
    g_autoptr(GBytes) bytes = arguments ? wire_pack(arguments) : g_bytes_new(NULL, 0);
    const ProtobufCBinaryData packed = {g_bytes_get_size(bytes),
                                        (uint8_t *)g_bytes_get_data(bytes, NULL)};
    Traced__Frame__Call call = {MESSAGE_OF(traced__frame__call),
                                PRESENT(service, link->binding->bound->service),
                                PRESENT(method, method_id(link->binding->bound, method)),
                                .has_arguments = packed.len != 0,
                                .arguments = packed,
                                PRESENT(needs_no_reply, !needs_reply)};

    return send_frame(link, &(Traced__Frame){MESSAGE_OF(traced__frame), .call = &call});
}

void link_tell(struct link *link, const char *method, const ProtobufCMessage *arguments)
{
    call(link, method, arguments, false);
}

uint64_t link_ask(struct link *link, const char *method, const ProtobufCMessage *arguments)
{
    return call(link, method, arguments, true);
}

static bool take_frame(struct link *link, const uint8_t *bytes, size_t size, GError **error)
{
    Traced__Frame *frame = traced__frame__unpack(NULL, size, bytes);

    if (!frame)
        return fail(error, EIO, "it sent a malformed frame");
    if (!link->binding && frame->bound && frame->bound->is_done) {
        link->binding = frame;
        link->owner.ready(link->owner.data);
        return true;
    }
    const bool ok =
        !link->binding ? fail(error, EIO, "this is not its socket for producers")
        : frame->reply && frame->reply->is_done
            ? link->owner.reply(link->owner.data, frame->request, frame->reply->result, error)
            : fail(error, EIO, "it refused a call: %s",
                   frame->refusal && frame->refusal->reason ? frame->refusal->reason
                                                            : "no reason was given");
    traced__frame__free_unpacked(frame, NULL);
    return ok;
}

static bool take_frames(struct link *link, GError **error)
{
    size_t at = 0;

    for (uint32_t size; link->input_size - at >= sizeof size; at += sizeof size + size) {
        memcpy(&size, link->input + at, sizeof size);
        if (size > LARGEST_FRAME - sizeof size)
            return fail(error, EIO, "it sent a frame of %u bytes, which is over the limit", size);
        if (link->input_size - at - sizeof size < size)
            break;
        if (!take_frame(link, link->input + at + sizeof size, size, error))
            return false;
    }
    link->input_size -= at;
    memmove(link->input, link->input + at, link->input_size);
    return true;
}

int link_take_descriptor(struct link *link)
{
    const int fd = link->descriptor;

    link->descriptor = -1;
    return fd;
}

static void keep_descriptor(struct link *link, int fd)
{
    if (link->descriptor >= 0)
        close(link->descriptor);
    link->descriptor = fd;
}

static bool receive(struct link *link, GError **error)
{
    g_autoptr(GArray) fds = g_array_new(false, false, sizeof(int));
    const ssize_t size = wire_receive_bytes(link->socket, link->input + link->input_size,
                                            sizeof link->input - link->input_size, fds);

    for (guint i = 0; i < fds->len; i++)
        keep_descriptor(link, g_array_index(fds, int, i));
    if (size < 0)
        return size == -EAGAIN || fail(error, EIO, "%s", g_strerror((int)-size));
    link->input_size += (size_t)size;
    return take_frames(link, error);
}

static gboolean on_readable(int socket G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            void *data)
{
    struct link *link = data;
    g_autoptr(GError) error = NULL;

    if (receive(link, &error))
        return G_SOURCE_CONTINUE;
    link->input_watch = 0;
    link->owner.closed(link->owner.data, error->message);
    return G_SOURCE_REMOVE;
}

struct link *link_new(int socket, const struct link_owner *owner)
{
    static char service[] = "ProducerPort";
    struct link *link = g_new0(struct link, 1);
    Traced__Frame__Bind bind = {MESSAGE_OF(traced__frame__bind), .service = service};

    link->socket = socket;
    link->owner = *owner;
    link->loop_thread = pthread_self();
    link->descriptor = -1;
    link->output = g_byte_array_new();
    pthread_mutex_init(&link->lock, NULL);
    link->input_watch = g_unix_fd_add(socket, G_IO_IN, on_readable, link);
    send_frame(link, &(Traced__Frame){MESSAGE_OF(traced__frame), .bind = &bind});
    return link;
}

void link_free(struct link *link)
{
    g_clear_handle_id(&link->input_watch, g_source_remove);
    g_clear_handle_id(&link->output_watch, g_source_remove);
    keep_descriptor(link, -1);
    close(link->socket);
    traced__frame__free_unpacked(link->binding, NULL);
    g_byte_array_unref(link->output);
    pthread_mutex_destroy(&link->lock);
    g_free(link);
}
