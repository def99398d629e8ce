/* A trace in memory: its packets, its soundness and its events. */
#include "client/trace.h"

#include "lib/frame.h"
#include "reader/trace_reader.h"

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
    const struct trace_event *decoded;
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

    trace->reason = g_string_new(NULL);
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
    g_string_free(trace->reason, true);
    g_free(trace->bytes);
    g_free(trace);
}

const char *probesd_trace_error(const struct probesd_trace *trace)
{
    return trace->reason->str;
}

const void *probesd_trace_data(const struct probesd_trace *trace, size_t *size)
{
    *size = trace->size;
    return trace->bytes;
}

static int report_unfinished(struct probesd_trace *trace)
{
    return give_reason(trace->reason, ENODATA,
                       "the trace is cut: the daemon went away before the session ended");
}

int probesd_trace_next_packet(struct probesd_trace *trace, size_t *offset, const void **packet,
                              size_t *size)
{
    const int framing = next_frame(trace->bytes, trace->size, offset, packet, size);

    if (framing < 0)
        return give_reason(trace->reason, -framing, "the trace is %s after %zu bytes",
                           framing == -ENODATA ? "cut" : "corrupt", *offset);
    return framing == 0 && trace->is_unfinished ? report_unfinished(trace) : framing;
}

static void visit_packet(const Pftrace__Packet *packet, void *data)
{
    const struct visit *visit = data;
    const Pftrace__InodeFileMap *map = packet->inode_file_map;

    for (size_t i = 0; map && i < map->n_entries; i++)
        for (size_t j = 0; j < map->entries[i]->n_paths; j++)
            visit->on_file(visit->data, map->device, map->entries[i]->inode,
                           map->entries[i]->paths[j]);
}

static void visit_event(const struct trace_event *event, void *data)
{
    const struct visit *visit = data;

    visit->on_event(visit->data, &(struct probesd_kernel_event){event});
}

static int judge(struct probesd_trace *trace, const struct trace_summary *summary,
                 const GError *error)
{
    if (error)
        return give_reason(trace->reason, EBADMSG, "%s", error->message);
    if (summary->unreadable_packets || summary->unreadable_events)
        return give_reason(trace->reason, EBADMSG,
                           "the trace is corrupt: %" PRIu64 " packets and %" PRIu64
                           " events cannot be read",
                           summary->unreadable_packets, summary->unreadable_events);
    if (summary->is_cut)
        return give_reason(trace->reason, ENODATA, "the trace is cut after %" PRIu64 " packets",
                           summary->packet_count);
    return trace->is_unfinished ? report_unfinished(trace) : 0;
}

int probesd_trace_visit(struct probesd_trace *trace, probesd_kernel_event_fn *on_event,
                        probesd_file_fn *on_file, void *data)
{
    struct visit visit = {on_event, on_file, data};
    const struct trace_visitor visitor = {.packet = on_file ? visit_packet : NULL,
                                          .event = on_event ? visit_event : NULL,
                                          .data = &visit};
    struct trace_summary summary;
    g_autoptr(GError) error = NULL;
    FILE *stream = fmemopen(trace->bytes, trace->size, "r");

    if (!stream)
        return give_reason(trace->reason, errno, "cannot read the trace: %s", g_strerror(errno));
    trace_read_stream(stream, "the input", &visitor, &summary, &error);
    fclose(stream);
    return judge(trace, &summary, error);
}

int probesd_trace_check(struct probesd_trace *trace)
{
    return probesd_trace_visit(trace, NULL, NULL, NULL);
}

const char *probesd_kernel_event_name(const struct probesd_kernel_event *event)
{
    return event->decoded->name;
}

uint64_t probesd_kernel_event_time(const struct probesd_kernel_event *event)
{
    return event->decoded->time;
}

uint32_t probesd_kernel_event_cpu(const struct probesd_kernel_event *event)
{
    return event->decoded->cpu;
}

int32_t probesd_kernel_event_thread(const struct probesd_kernel_event *event)
{
    return event->decoded->pid;
}

uint64_t probesd_kernel_event_number(const struct probesd_kernel_event *event, const char *field)
{
    const struct trace_field *found = trace_event_field(event->decoded, field);

    return found ? found->number : 0;
}

const char *probesd_kernel_event_text(const struct probesd_kernel_event *event, const char *field,
                                      size_t *size)
{
    const struct trace_field *found = trace_event_field(event->decoded, field);

    *size = found && found->text ? found->size : 0;
    return found ? found->text : NULL;
}
