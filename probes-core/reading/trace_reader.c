#include "reading/trace_reader.h"

#include "base/error.h"
#include "reading/cpu_timeline.h"
#include "reading/decompress.h"

#include <errno.h>
#include <inttypes.h>

enum {
    PACKET_TAG = 0x0a,
    LARGEST_PACKET = (1 << 28) - 1, /* as in Perfetto */
    STATE_CLEARED = 1,
};

enum framing {
    FRAME_READ,
    FRAMES_ENDED,
    FRAME_CUT,
    FRAME_FOREIGN,
};

struct sequence {
    GHashTable *symbols;   /* id to name */
    GHashTable *timelines; /* by CPU */
};

struct reader {
    const struct trace_visitor *visitor;
    struct trace_summary *summary;
    struct layouts *layouts;
    GHashTable *sequences;
    bool is_decompressing;
};

static GHashTable *symbol_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
}

static void finish_timeline(void *timeline)
{
    cpu_timeline_finish(timeline);
}

static void finish_sequence(void *data)
{
    struct sequence *sequence = data;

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
        sequence->timelines = g_hash_table_new_full(NULL, NULL, NULL, finish_timeline);
        g_hash_table_insert(reader->sequences, GUINT_TO_POINTER(id), sequence);
    }
    return sequence;
}

static struct cpu_timeline *timeline_of(struct reader *reader, struct sequence *sequence,
                                        uint32_t cpu)
{
    struct cpu_timeline *timeline = g_hash_table_lookup(sequence->timelines, GUINT_TO_POINTER(cpu));

    if (!timeline) {
        timeline = cpu_timeline_new(reader->layouts, reader->visitor, reader->summary);
        g_hash_table_insert(sequence->timelines, GUINT_TO_POINTER(cpu), timeline);
    }
    return timeline;
}

static void update_symbols(struct sequence *sequence, const Pftrace__Packet *packet)
{
    const Pftrace__InternedData *interned = packet->interned_data;

    /* A new table, since bundles that are still held need the old one. */
    if (packet->sequence_flags & STATE_CLEARED) {
        g_hash_table_unref(sequence->symbols);
        sequence->symbols = symbol_table_new();
    }
    for (size_t i = 0; interned && i < interned->n_kernel_symbols; i++) {
        const Pftrace__InternedData__Symbol *symbol = interned->kernel_symbols[i];

        g_hash_table_insert(sequence->symbols, g_memdup2(&symbol->iid, sizeof symbol->iid),
                            g_strdup(symbol->name));
    }
}

static enum framing read_frames(struct reader *reader, FILE *stream);

static void add_compressed(struct reader *reader, const Pftrace__Packet *packet)
{
    g_autoptr(GByteArray) packets = reader->is_decompressing ? NULL : decompress_packet(packet);
    FILE *stream = packets ? fmemopen(packets->data, packets->len, "rb") : NULL;

    if (!stream) {
        reader->summary->unreadable_packets++;
        return;
    }
    reader->is_decompressing = true;
    reader->summary->unreadable_packets += read_frames(reader, stream) != FRAMES_ENDED;
    reader->is_decompressing = false;
    fclose(stream);
}

static void add_packet(struct reader *reader, const GByteArray *bytes)
{
    Pftrace__Packet *packet = pftrace__packet__unpack(NULL, bytes->len, bytes->data);

    reader->summary->packet_count++;
    reader->summary->unreadable_packets += !packet;
    if (!packet)
        return;
    if (packet_is_compressed(packet)) {
        add_compressed(reader, packet);
        pftrace__packet__free_unpacked(packet, NULL);
        return;
    }
    if (reader->visitor->packet)
        reader->visitor->packet(packet, reader->visitor->data);
    if (reader->visitor->event) {
        struct sequence *sequence = sequence_of(reader, packet->sequence_id);
        const Pftrace__Bundle *bundle = packet->ftrace_events;

        update_symbols(sequence, packet);
        if (bundle) {
            layouts_learn(reader->layouts, bundle);
            cpu_timeline_add(timeline_of(reader, sequence, bundle->cpu), packet, sequence->symbols);
            return;
        }
    }
    pftrace__packet__free_unpacked(packet, NULL);
}

static enum framing read_frame(FILE *stream, GByteArray *bytes)
{
    int byte = getc(stream);
    uint64_t size = 0;
    unsigned shift = 0;

    if (byte != PACKET_TAG)
        return byte == EOF ? FRAMES_ENDED : FRAME_FOREIGN;
    do {
        if ((byte = getc(stream)) == EOF)
            return FRAME_CUT;
        if (shift >= 64)
            return FRAME_FOREIGN;
        size |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    if (size > LARGEST_PACKET)
        return FRAME_FOREIGN;
    g_byte_array_set_size(bytes, (guint)size);
    return fread(bytes->data, 1, bytes->len, stream) == size ? FRAME_READ : FRAME_CUT;
}

static enum framing read_frames(struct reader *reader, FILE *stream)
{
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(BUFSIZ);
    enum framing framing;

    while ((framing = read_frame(stream, bytes)) == FRAME_READ)
        add_packet(reader, bytes);
    return framing;
}

bool trace_read_stream(FILE *stream, const char *name, const struct trace_visitor *visitor,
                       struct trace_summary *summary, GError **error)
{
    struct reader reader = {visitor, summary, layouts_new(),
                            g_hash_table_new_full(NULL, NULL, NULL, finish_sequence), false};

    *summary = (struct trace_summary){0};
    const enum framing framing = read_frames(&reader, stream);
    const int cause = errno;
    g_hash_table_unref(reader.sequences);
    layouts_free(reader.layouts);
    summary->is_cut = framing == FRAME_CUT;
    if (ferror(stream))
        return fail(error, STATUS_FAILED, "cannot read %s: %s", name, g_strerror(cause));
    if (framing == FRAME_FOREIGN && !summary->packet_count)
        return fail(error, STATUS_FAILED, "%s is not a Perfetto trace", name);
    return framing != FRAME_FOREIGN ||
           fail(error, STATUS_FAILED, "%s is damaged after packet %" PRIu64, name,
                summary->packet_count);
}

bool trace_read(const char *path, const struct trace_visitor *visitor,
                struct trace_summary *summary, GError **error)
{
    FILE *stream = fopen(path, "rbe");

    *summary = (struct trace_summary){0};
    if (!stream)
        return fail(error, STATUS_FAILED, "cannot open %s: %s", path, g_strerror(errno));
    const bool is_read = trace_read_stream(stream, path, visitor, summary, error);
    fclose(stream);
    return is_read;
}
