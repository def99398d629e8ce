#include "support/trace_visitor.h"

#include "lib/error.h"
#include "reader/reader.h"

#include <inttypes.h>

const struct trace_field *trace_event_field(const struct trace_event *event, const char *name)
{
    for (size_t i = 0; i < event->field_count; i++)
        if (strcmp(event->fields[i].name, name) == 0)
            return &event->fields[i];
    return NULL;
}

static bool visit_packet(void *data, struct wire bytes)
{
    const struct trace_visitor *visitor = data;

    /* Unpacking also checks a packet, which decoding does for a bundle. */
    if (visitor->event && !visitor->packet && wire_bytes(bytes, PACKET_FTRACE_EVENTS).at)
        return true;
    Pftrace__Packet *packet = pftrace__packet__unpack(NULL, wire_size(bytes), bytes.at);
    if (!packet)
        return false;
    if (visitor->packet)
        visitor->packet(packet, visitor->data);
    pftrace__packet__free_unpacked(packet, NULL);
    return true;
}

static uint64_t visit_events(Reader *reader, const struct trace_visitor *visitor)
{
    uint64_t count = 0;

    for (const struct trace_record *record; (record = reader_next(reader, NULL));) {
        const struct field_list *list = record->kind == RECORD_EVENT ? reader_decode(reader) : NULL;
        const struct kernel_event *event = record->event;

        if (record->kind == RECORD_LOSS && visitor->loss)
            visitor->loss(&record->loss, visitor->data);
        if (!list)
            continue;
        count++;
        visitor->event(
            &(struct trace_event){event->ftrace_time, event->cpu, event->pid,
                                  event->payload.at ? event->type->form : TRACE_FORM_COMPACT,
                                  event->type->group, event->type->name, list->fields, list->count},
            visitor->data);
    }
    return count;
}

static bool read_bytes(struct wire bytes, const char *name, const struct trace_visitor *visitor,
                       struct trace_summary *summary, GError **error)
{
    g_autoptr(Reader) reader = reader_open_input(
        &(struct reader_input){name, -1, bytes, visit_packet, (void *)visitor}, error);

    if (!reader)
        return false;
    const uint64_t event_count = visitor->event ? visit_events(reader, visitor) : 0;
    const struct reading_status *status = reader_status(reader);
    *summary = (struct trace_summary){status->packet_count, status->unreadable_packets, event_count,
                                      status->unreadable_events, status->is_cut};
    if (status->is_damaged && !status->packet_count)
        return fail(error, EIO, "%s is not a Perfetto trace", name);
    return !status->is_damaged ||
           fail(error, EIO, "%s is damaged after packet %" PRIu64, name, status->packet_count);
}

bool trace_read_stream(FILE *stream, const char *name, const struct trace_visitor *visitor,
                       struct trace_summary *summary, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint8_t part[BUFSIZ];

    *summary = (struct trace_summary){0};
    for (size_t size; (size = fread(part, 1, sizeof part, stream));)
        g_byte_array_append(bytes, part, (guint)size);
    if (ferror(stream))
        return fail(error, EIO, "cannot read %s: %s", name, g_strerror(errno));
    return read_bytes(wire_of(bytes->data, bytes->len), name, visitor, summary, error);
}

bool trace_read(const char *path, const struct trace_visitor *visitor,
                struct trace_summary *summary, GError **error)
{
    FILE *stream = fopen(path, "rbe");

    *summary = (struct trace_summary){0};
    if (!stream)
        return fail(error, EIO, "cannot open %s: %s", path, g_strerror(errno));
    const bool is_read = trace_read_stream(stream, path, visitor, summary, error);
    fclose(stream);
    return is_read;
}
