/* A trace in memory: its packets, its soundness and its events. */
#include "client/trace.h"

#include "lib/frame.h"
#include "reader/reader.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPARE_ROOM = 64 * 1024
};

struct visit {
    probesd_kernel_event_fn *on_event;
    probesd_file_fn *on_file;
    void *data;
};

struct probesd_kernel_event {
    const struct kernel_event *event;
};

/* Returns an errno. A file's position may be shared with its writer, so it is left alone. */
static int read_all(int fd, struct probesd_trace *trace)
{
    struct stat status;
    size_t room = 0;

    if (fstat(fd, &status) != 0)
        return errno;
    if ((uint64_t)status.st_size > SIZE_MAX / 2)
        return ENOMEM;
    for (;;) {
        if (trace->size == room) {
            room = room ? 2 * room : (size_t)status.st_size + SPARE_ROOM;
            uint8_t *bytes = room > trace->size ? g_try_realloc(trace->bytes, room) : NULL;
            if (!bytes)
                return ENOMEM;
            trace->bytes = bytes;
        }
        uint8_t *end = trace->bytes + trace->size;
        const ssize_t size = S_ISREG(status.st_mode)
                                 ? pread(fd, end, room - trace->size, (off_t)trace->size)
                                 : read(fd, end, room - trace->size);
        if (size == 0 || (size < 0 && errno != EINTR))
            return size ? errno : 0;
        trace->size += (size_t)MAX(size, 0);
    }
}

struct probesd_trace *probesd_trace_read(int fd)
{
    struct probesd_trace *trace = g_new0(struct probesd_trace, 1);

    const int cause = read_all(fd, trace);
    if (cause) {
        g_clear_pointer(&trace, probesd_trace_free);
        errno = cause;
    }
    return trace;
}

void probesd_trace_free(struct probesd_trace *trace)
{
    if (!trace)
        return;
    g_clear_error(&trace->error);
    g_free(trace->bytes);
    g_free(trace);
}

const char *probesd_trace_error(const struct probesd_trace *trace)
{
    return trace->error ? trace->error->message : "";
}

const void *probesd_trace_data(const struct probesd_trace *trace, size_t *size)
{
    *size = trace->size;
    return trace->bytes;
}

static bool is_finished(const struct probesd_trace *trace, GError **error)
{
    return !trace->is_unfinished ||
           fail(error, ENODATA, "the trace is cut: the daemon went away before the session ended");
}

int probesd_trace_next_packet(struct probesd_trace *trace, size_t *offset, const void **packet,
                              size_t *size)
{
    const int framing = next_frame(trace->bytes, trace->size, offset, packet, size);
    GError *error = NULL;

    if (framing > 0)
        return 1;
    if (framing < 0)
        fail(&error, -framing, "the trace is %s after %zu bytes",
             framing == -ENODATA ? "cut" : "corrupt", *offset);
    else
        is_finished(trace, &error);
    return result_of(&trace->error, error);
}

static bool visit_packet(void *data, struct wire bytes)
{
    const struct visit *visit = data;

    /* Unpacking also checks a packet, which decoding its events does for a bundle. */
    if (visit->on_event && wire_bytes(bytes, PACKET_FTRACE_EVENTS).at)
        return true;
    Pftrace__Packet *packet = pftrace__packet__unpack(NULL, wire_size(bytes), bytes.at);
    if (!packet)
        return false;
    const Pftrace__InodeFileMap *map = visit->on_file ? packet->inode_file_map : NULL;
    for (size_t i = 0; map && i < map->n_entries; i++)
        for (size_t j = 0; j < map->entries[i]->n_paths; j++)
            visit->on_file(visit->data, map->device, map->entries[i]->inode,
                           map->entries[i]->paths[j]);
    pftrace__packet__free_unpacked(packet, NULL);
    return true;
}

static bool judge(const struct probesd_trace *trace, const struct reading_status *status,
                  GError **error)
{
    if (status->is_damaged && !status->packet_count)
        return fail(error, EBADMSG, "the input is not a Perfetto trace");
    if (status->is_damaged)
        return fail(error, EBADMSG, "the input is damaged after packet %" PRIu64,
                    status->packet_count);
    if (status->unreadable_packets || status->unreadable_events)
        return fail(error, EBADMSG,
                    "the trace is corrupt: %" PRIu64 " packets and %" PRIu64
                    " events cannot be read",
                    status->unreadable_packets, status->unreadable_events);
    if (status->is_cut)
        return fail(error, ENODATA, "the trace is cut after %" PRIu64 " packets",
                    status->packet_count);
    return is_finished(trace, error);
}

int probesd_trace_visit(struct probesd_trace *trace, probesd_kernel_event_fn *on_event,
                        probesd_file_fn *on_file, void *data)
{
    struct visit visit = {on_event, on_file, data};
    const struct reader_input input = {.name = "the input",
                                       .bytes = wire_of(trace->bytes, trace->size),
                                       .on_packet = visit_packet,
                                       .data = &visit};
    GError *error = NULL;
    g_autoptr(Reader) reader = reader_open_input(&input, &error);

    for (const struct trace_record *record;
         reader && on_event && (record = reader_next(reader, &error));)
        if (record->kind == RECORD_EVENT && reader_decode(reader))
            on_event(data, &(struct probesd_kernel_event){record->event});
    if (error)
        error->code = EBADMSG;
    else
        judge(trace, reader_status(reader), &error);
    return result_of(&trace->error, error);
}

int probesd_trace_check(struct probesd_trace *trace)
{
    return probesd_trace_visit(trace, NULL, NULL, NULL);
}

const char *probesd_kernel_event_name(const struct probesd_kernel_event *event)
{
    return event->event->type->name;
}

uint64_t probesd_kernel_event_time(const struct probesd_kernel_event *event)
{
    return event->event->ftrace_time;
}

uint32_t probesd_kernel_event_cpu(const struct probesd_kernel_event *event)
{
    return event->event->cpu;
}

int32_t probesd_kernel_event_thread(const struct probesd_kernel_event *event)
{
    return event->event->pid;
}

uint64_t probesd_kernel_event_number(const struct probesd_kernel_event *event, const char *field)
{
    return field_number(event->event, type_find_field(event->event->type, field));
}

const char *probesd_kernel_event_text(const struct probesd_kernel_event *event, const char *field,
                                      size_t *size)
{
    const struct wire text = field_text(event->event, type_find_field(event->event->type, field));

    *size = wire_size(text);
    return (const char *)text.at;
}
