#include "reader/input.h"

#include "lib/error.h"
#include "reader/packet.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RUN_SIZE = 128 << 10, /* exceeded only for a packet that is larger */
    MAGIC_SIZE = 10,
};

bool trace_input_init(struct trace_input *input, const struct reader_input *source,
                      struct reading_status *status, GError **error)
{
    struct stat file;

    *input = (struct trace_input){.name = g_strdup(source->name),
                                  .fd = source->fd,
                                  .memory = source->bytes,
                                  .status = status,
                                  .buffer = g_byte_array_new()};
    if (input->memory.at)
        return true;
    if (fstat(input->fd, &file) != 0)
        return fail(error, EIO, "cannot open %s: %s", input->name, g_strerror(errno));
    input->is_stream = !S_ISREG(file.st_mode) || lseek(input->fd, 0, SEEK_CUR) != 0;
    return !isatty(input->fd) || fail(error, EINVAL, "%s is a terminal, not a trace", input->name);
}

void trace_input_clear(struct trace_input *input)
{
    g_byte_array_unref(input->buffer);
    g_free(input->name);
}

static bool fail_to_read(const struct trace_input *input, GError **error)
{
    return fail(error, EIO, "cannot read %s: %s", input->name, g_strerror(errno));
}

static bool refuse(const struct trace_input *input, GError **error)
{
    static const struct {
        const char magic[MAGIC_SIZE + 1];
        const char *advice;
    } others[] = {
        {"\x0a", ", or ends within its first packet"},
        {"\x17\x08\x44tracing", "; convert trace-cmd's files with probesd --replay"},
        {"\x1f\x8b", "; if it is one that gzip compressed, pipe it in from zcat"},
        {"\x28\xb5\x2f\xfd", "; if it is one that zstd compressed, pipe it in from zstdcat"},
    };
    const GByteArray *start = input->buffer;
    const char *advice = "";

    if (!start->len)
        return fail(error, EIO, "%s is empty", input->name);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (start->len >= strlen(others[i].magic) &&
            memcmp(start->data, others[i].magic, strlen(others[i].magic)) == 0)
            advice = others[i].advice;
    return fail(error, EIO, "%s is not a Perfetto trace%s", input->name, advice);
}

static bool starts_as_trace(struct wire frames)
{
    struct packet packet;
    struct wire bytes;

    return frame_take(&frames, &bytes) && packet_parse(bytes, &packet);
}

/* Makes the run of the whole frames that `bytes` begins with. Without any, it notes damage, and a
 * cut if no more bytes will come. */
static void take_run(struct trace_input *input, struct wire bytes, bool is_last)
{
    const void *packet;
    size_t offset = 0;
    size_t size = 0;
    int framing;

    input->run = (struct wire){bytes.at, bytes.at};
    while ((framing = next_frame(bytes.at, wire_size(bytes), &offset, &packet, &size)) > 0 &&
           size <= MAX_PACKET_SIZE) {
        input->run.end = bytes.at + offset;
        if (offset >= RUN_SIZE)
            break;
    }
    input->run_offset = input->status->size;
    input->status->size += wire_size(input->run);
    if (wire_size(input->run))
        return;
    input->status->is_damaged = framing == -EBADMSG || size > MAX_PACKET_SIZE;
    input->has_ended = is_last || input->status->is_damaged;
    input->status->is_cut = is_last && framing == -ENODATA && !input->status->is_damaged;
}

/* As read, but for EINTR. It fails with EAGAIN only if it may not wait. */
static ssize_t read_stream(int fd, void *bytes, size_t room, bool waits)
{
    for (;;) {
        const int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, waits ? -1 : 0);
        const ssize_t size = ready > 0 ? read(fd, bytes, room) : -1;

        if (!ready)
            errno = EAGAIN;
        if (size >= 0 || (errno != EINTR && (errno != EAGAIN || !waits)))
            return size;
    }
}

static ssize_t fill_buffer(struct trace_input *input, bool waits)
{
    GByteArray *buffer = input->buffer;
    const guint kept = buffer->len;

    g_byte_array_set_size(buffer, kept + RUN_SIZE);
    const ssize_t size =
        input->is_stream
            ? read_stream(input->fd, buffer->data + kept, RUN_SIZE, waits)
            : pread(input->fd, buffer->data + kept, RUN_SIZE, (off_t)(input->status->size + kept));
    g_byte_array_set_size(buffer, kept + (guint)MAX(size, 0));
    return size;
}

bool trace_input_read(struct trace_input *input, bool waits, GError **error)
{
    GByteArray *buffer = input->buffer;

    if (input->memory.at) {
        take_run(input, (struct wire){input->memory.at + input->status->size, input->memory.end},
                 true);
        return true;
    }
    if (input->taken)
        g_byte_array_remove_range(buffer, 0, (guint)input->taken);
    take_run(input, wire_of(buffer->data, buffer->len), false);
    while (!wire_size(input->run) && !input->has_ended) {
        const ssize_t size = fill_buffer(input, waits);

        if (size < 0) {
            input->taken = 0;
            return errno == EAGAIN || fail_to_read(input, error);
        }
        take_run(input, wire_of(buffer->data, buffer->len), size == 0);
    }
    input->taken = wire_size(input->run);
    return input->run_offset || starts_as_trace(input->run) || refuse(input, error);
}

GBytes *trace_input_reread(const struct trace_input *input, uint64_t offset, size_t size,
                           GError **error)
{
    if (input->memory.at)
        return g_bytes_new_static(input->memory.at + offset, size);
    g_autofree uint8_t *bytes = g_malloc(size);
    const ssize_t read_size = pread(input->fd, bytes, size, (off_t)offset);

    if (read_size < 0)
        fail_to_read(input, error);
    else if ((size_t)read_size != size)
        fail(error, EIO, "%s changed while it was being read", input->name);
    else
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    return NULL;
}
