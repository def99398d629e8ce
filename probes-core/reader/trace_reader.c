#include "reader/trace_reader.h"

#include "lib/error.h"
#include "reader/cpu_timeline.h"
#include "reader/decompress.h"
#include "reader/payload.h"
#include "reader/symbols.h"

#include <errno.h>
#include <inttypes.h>

struct sequence {
    GHashTable *symbols;
    GHashTable *timelines; /* by CPU */
};

struct reader {
    const struct trace_visitor *visitor;
    struct trace_summary *summary;
    struct layouts *layouts;
    struct field_list *list;
    GHashTable *sequences;
    bool is_decompressing;
};

static void visit_events(const struct reader *reader, struct cpu_timeline *timeline)
{
    for (const struct raw_event *raw; (raw = cpu_timeline_next(timeline));) {
        if (!raw->layout)
            continue;
        if (!payload_decode(reader->layouts, raw, reader->list)) {
            reader->summary->unreadable_events++;
            continue;
        }
        const struct trace_event event = {.time = raw->time,
                                          .cpu = raw->cpu,
                                          .pid = raw->pid,
                                          .form = raw->payload.at ? raw->layout->form
                                                                  : TRACE_FORM_COMPACT,
                                          .group = raw->layout->group,
                                          .name = raw->layout->name,
                                          .fields = reader->list->fields,
                                          .field_count = reader->list->count};
        reader->summary->event_count++;
        reader->visitor->event(&event, reader->visitor->data);
    }
}

static void finish_timeline(void *cpu G_GNUC_UNUSED, void *timeline, void *reader)
{
    cpu_timeline_end(timeline);
    visit_events(reader, timeline);
    cpu_timeline_free(timeline);
}

static void finish_sequence(void *id G_GNUC_UNUSED, void *data, void *reader)
{
    struct sequence *sequence = data;

    g_hash_table_foreach(sequence->timelines, finish_timeline, reader);
    g_hash_table_unref(sequence->timelines);
    g_hash_table_unref(sequence->symbols);
    g_free(sequence);
}

static struct sequence *sequence_of(struct reader *reader, uint32_t id)
{
    struct sequence *sequence = g_hash_table_lookup(reader->sequences, GUINT_TO_POINTER(id));

    if (!sequence) {
        sequence = g_new(struct sequence, 1);
        sequence->symbols = symbol_table_new();
        sequence->timelines = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(reader->sequences, GUINT_TO_POINTER(id), sequence);
    }
    return sequence;
}

static struct cpu_timeline *timeline_of(struct reader *reader, struct sequence *sequence,
                                        uint32_t cpu)
{
    struct cpu_timeline *timeline = g_hash_table_lookup(sequence->timelines, GUINT_TO_POINTER(cpu));

    if (!timeline) {
        timeline = cpu_timeline_new(reader->layouts, &reader->summary->unreadable_events);
        g_hash_table_insert(sequence->timelines, GUINT_TO_POINTER(cpu), timeline);
    }
    return timeline;
}

static bool add_events(struct reader *reader, const struct packet *packet, GBytes *storage)
{
    struct sequence *sequence = sequence_of(reader, packet->sequence);
    struct bundle bundle;

    /* A new table, since bundles that are still held need the old one. */
    if (packet->clears_state) {
        g_hash_table_unref(sequence->symbols);
        sequence->symbols = symbol_table_new();
    }
    symbol_table_add(sequence->symbols, packet->interned);
    if (!packet->bundle.at)
        return true;
    if (!bundle_parse(packet->bundle, &bundle))
        return false;
    bundle.storage = storage;
    bundle.symbols = sequence->symbols;
    layouts_learn(reader->layouts, &bundle);
    struct cpu_timeline *timeline = timeline_of(reader, sequence, bundle.cpu);
    cpu_timeline_add(timeline, &bundle);
    visit_events(reader, timeline);
    return true;
}

static bool visit_packet(const struct reader *reader, const struct packet *packet)
{
    const struct trace_visitor *visitor = reader->visitor;

    /* Unpacking also checks a packet, which decoding does for a bundle. */
    if (packet->bundle.at && visitor->event && !visitor->packet)
        return true;
    Pftrace__Packet *unpacked =
        pftrace__packet__unpack(NULL, wire_size(packet->whole), packet->whole.at);
    if (!unpacked)
        return false;
    if (visitor->packet)
        visitor->packet(unpacked, visitor->data);
    pftrace__packet__free_unpacked(unpacked, NULL);
    return true;
}

static void add_packet(struct reader *reader, struct wire bytes, GBytes *storage);

static bool add_compressed(struct reader *reader, const struct packet *packet)
{
    g_autoptr(GBytes) storage = reader->is_decompressing ? NULL : decompress_packet(packet);
    struct wire inner;

    if (!storage)
        return false;
    struct wire frames = wire_of_bytes(storage);
    reader->is_decompressing = true;
    while (frame_take(&frames, &inner) == FRAME_READ)
        add_packet(reader, inner, storage);
    reader->is_decompressing = false;
    return frames.at == frames.end;
}

static void add_packet(struct reader *reader, struct wire bytes, GBytes *storage)
{
    struct packet packet;
    bool is_readable = packet_parse(bytes, &packet);

    reader->summary->packet_count++;
    if (is_readable && packet_is_compressed(&packet))
        is_readable = add_compressed(reader, &packet);
    else if (is_readable)
        is_readable = visit_packet(reader, &packet) &&
                      (!reader->visitor->event || add_events(reader, &packet, storage));
    reader->summary->unreadable_packets += !is_readable;
}

static enum framing read_header(FILE *stream, size_t *size)
{
    uint8_t header[LONGEST_FRAME_HEADER];
    enum framing framing = FRAMES_ENDED;
    size_t length = 0;

    for (int byte;
         (framing == FRAMES_ENDED || framing == FRAME_CUT) && (byte = getc(stream)) != EOF;) {
        header[length++] = (uint8_t)byte;
        framing = frame_take_header(&(struct wire){header, header + length}, size);
    }
    return framing;
}

static enum framing read_frames(struct reader *reader, FILE *stream)
{
    enum framing framing;
    size_t size;

    while ((framing = read_header(stream, &size)) == FRAME_READ) {
        uint8_t *bytes = g_malloc(size + 1);
        g_autoptr(GBytes) storage = g_bytes_new_take(bytes, size);

        if (fread(bytes, 1, size, stream) != size)
            return FRAME_CUT;
        add_packet(reader, wire_of(bytes, size), storage);
    }
    return framing;
}

bool trace_read_stream(FILE *stream, const char *name, const struct trace_visitor *visitor,
                       struct trace_summary *summary, GError **error)
{
    g_autofree struct field_list *list = g_new(struct field_list, 1);
    struct reader reader = {visitor, summary, layouts_new(), list, g_hash_table_new(NULL, NULL),
                            false};

    *summary = (struct trace_summary){0};
    const enum framing framing = read_frames(&reader, stream);
    const int cause = errno;
    g_hash_table_foreach(reader.sequences, finish_sequence, &reader);
    g_hash_table_unref(reader.sequences);
    layouts_free(reader.layouts);
    summary->is_cut = framing == FRAME_CUT;
    if (ferror(stream))
        return fail(error, EIO, "cannot read %s: %s", name, g_strerror(cause));
    if (framing == FRAME_FOREIGN && !summary->packet_count)
        return fail(error, EIO, "%s is not a Perfetto trace", name);
    return framing != FRAME_FOREIGN ||
           fail(error, EIO, "%s is damaged after packet %" PRIu64, name, summary->packet_count);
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
