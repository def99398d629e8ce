#include "reader/survey.h"

#include "lib/error.h"
#include "reader/track_point.h"

#include <malloc.h>

enum {
    MAX_STREAMS = 1 << 16,
    MAX_SEQUENCES = 1 << 18,
    LARGEST_SURVEY = 512 << 20,
    WEIGHING_STEP = 4 << 20,
};

struct sequence {
    struct symbol_history *symbols;
    GHashTable *streams; /* the latest for each CPU */
    bool has_begun;
};

static void free_sequence(void *data)
{
    struct sequence *sequence = data;

    symbol_history_free(sequence->symbols);
    g_hash_table_unref(sequence->streams);
    g_free(sequence);
}

static void free_stream(void *stream)
{
    g_array_unref(((struct stream *)stream)->extents);
    g_free(stream);
}

static struct sequence *sequence_of(struct survey *survey, uint32_t id)
{
    struct sequence *sequence = g_hash_table_lookup(survey->sequences, GUINT_TO_POINTER(id));

    if (!sequence) {
        sequence = g_new(struct sequence, 1);
        *sequence = (struct sequence){symbol_history_new(), g_hash_table_new(NULL, NULL), false};
        g_hash_table_insert(survey->sequences, GUINT_TO_POINTER(id), sequence);
    }
    return sequence;
}

static struct stream *add_stream(struct survey *survey, uint32_t sequence_id,
                                 const struct bundle *bundle)
{
    const struct sequence *sequence = sequence_of(survey, sequence_id);
    struct stream *stream = g_new(struct stream, 1);

    *stream = (struct stream){.sequence = sequence_id,
                              .cpu = bundle->cpu,
                              .start = NO_TIME,
                              .extents = g_array_new(false, false, sizeof(struct extent)),
                              .symbols = sequence->symbols,
                              .first_clock = bundle->clock,
                              .first_previous_end = bundle->previous_end};
    g_ptr_array_add(survey->streams, stream);
    g_hash_table_insert(sequence->streams, GUINT_TO_POINTER(bundle->cpu), stream);
    return stream;
}

static bool add_bundle(struct survey *survey, const struct packet *packet, struct extent place)
{
    struct bundle bundle;

    if (!bundle_parse(packet->bundle, &bundle))
        return false;
    layouts_learn(survey->layouts, &bundle);

    const uint64_t event_time = bundle_first_event_time(&bundle);
    const uint64_t row_time = bundle_first_row_time(&bundle);
    struct stream *stream = g_hash_table_lookup(sequence_of(survey, packet->sequence)->streams,
                                                GUINT_TO_POINTER(bundle.cpu));
    /* Time goes back where files were joined in another order than they were written. */
    if (!stream || event_time < stream->last_event_time || row_time < stream->last_row_time)
        stream = add_stream(survey, packet->sequence, &bundle);
    if (event_time != NO_TIME)
        stream->last_event_time = event_time;
    if (row_time != NO_TIME)
        stream->last_row_time = row_time;
    stream->start = MIN(stream->start, MIN(event_time, row_time));

    GArray *extents = stream->extents;
    if (!extents->len ||
        g_array_index(extents, struct extent, extents->len - 1).block != place.block)
        g_array_append_val(extents, place);
    g_array_index(extents, struct extent, extents->len - 1).count++;
    return true;
}

static void note_sequence(struct survey *survey, struct sequence *sequence,
                          const struct packet *packet, uint64_t position)
{
    /* Perfetto sets the flag on the first packet of every sequence. */
    survey->facts.dropped_runs += packet->follows_drop && sequence->has_begun;
    sequence->has_begun = true;
    if (packet->clears_state)
        symbol_history_clear(sequence->symbols, position);
    if (wire_size(packet->interned) > LARGEST_DESCRIPTION)
        survey->scan.unreadable_packets++;
    else if (packet->interned.at)
        symbol_history_add(sequence->symbols, packet->interned);
}

static size_t heap_size(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* A small file that is compressed well can describe any amount. Asking the allocator covers every
 * kind of description, and leaves out those that only repeat. */
static bool check_limits(struct survey *survey, size_t packet_size, GError **error)
{
    if (survey->streams->len > MAX_STREAMS || g_hash_table_size(survey->sequences) > MAX_SEQUENCES)
        return fail(error, EIO,
                    "the trace has more than %d sequences, or %d separate runs of a CPU's events",
                    MAX_SEQUENCES, MAX_STREAMS);
    if ((survey->unweighed_size += packet_size) < WEIGHING_STEP)
        return true;
    survey->unweighed_size = 0;
    return heap_size() <= survey->heap_at_start + LARGEST_SURVEY ||
           fail(error, EIO,
                "the trace's threads, tracks and symbols would take more than %d MiB of memory",
                LARGEST_SURVEY >> 20);
}

static bool add_block(void *data, uint32_t index, struct wire frames, GError **error)
{
    struct survey *survey = data;
    const uint8_t *const start = frames.at;
    struct track_run run = {index, NO_TIME};
    struct sequence *sequence = NULL;
    uint32_t sequence_id = 0;
    struct packet packet;
    struct wire bytes;

    for (size_t offset = 0; frame_take(&frames, &bytes) == FRAME_READ;
         offset = (size_t)(frames.at - start)) {
        if (!packet_parse(bytes, &packet) || packet_is_compressed(&packet)) {
            survey->scan.unreadable_packets++;
            continue;
        }
        if (!sequence || packet.sequence != sequence_id)
            sequence = sequence_of(survey, sequence_id = packet.sequence);
        note_sequence(survey, sequence, &packet, packet_position(index, offset));
        survey->scan.unreadable_packets += !facts_learn(&survey->facts, &packet);
        if (packet.bundle.at)
            survey->scan.unreadable_packets +=
                !add_bundle(survey, &packet, (struct extent){index, (uint32_t)offset, 0});
        if (packet_has_track_point(&packet))
            run.start = MIN(run.start, packet.time);
        else
            survey->sdk_events += packet.track_event.at != NULL;
        if (!check_limits(survey, wire_size(bytes), error))
            return false;
    }
    survey->scan.unreadable_packets += frames.at != frames.end;
    if (run.start != NO_TIME)
        g_array_append_val(survey->track_runs, run);
    return true;
}

static void end_sequence(void *id G_GNUC_UNUSED, void *sequence, void *data G_GNUC_UNUSED)
{
    symbol_history_clear(((struct sequence *)sequence)->symbols, UINT64_MAX);
}

static void place_streams(struct survey *survey)
{
    bool is_seen[MAX_CPUS] = {0};

    for (guint i = 0; i < survey->streams->len; i++) {
        struct stream *stream = survey->streams->pdata[i];
        const uint64_t start =
            stream->start == NO_TIME ? stream->first_previous_end : stream->start;
        const uint64_t shift = facts_clock_shift(&survey->facts, &stream->first_clock, start);

        stream->start = start + shift;
        if (!is_seen[stream->cpu] && stream->first_previous_end)
            survey->all_cpus_from = MAX(survey->all_cpus_from, stream->first_previous_end + shift);
        is_seen[stream->cpu] = true;
    }
}

bool survey_take(struct survey *survey, struct blocks *blocks, GError **error)
{
    *survey = (struct survey){.heap_at_start = heap_size(),
                              .layouts = layouts_new(),
                              .streams = g_ptr_array_new_with_free_func(free_stream),
                              .track_runs = g_array_new(false, false, sizeof(struct track_run)),
                              .sequences = g_hash_table_new_full(NULL, NULL, NULL, free_sequence)};
    facts_init(&survey->facts);
    if (!blocks_scan(blocks, add_block, survey, &survey->scan, error))
        return false;
    g_hash_table_foreach(survey->sequences, end_sequence, NULL);
    facts_finish(&survey->facts);
    place_streams(survey);
    return true;
}

void survey_clear(struct survey *survey)
{
    g_hash_table_unref(survey->sequences);
    g_array_unref(survey->track_runs);
    g_ptr_array_unref(survey->streams);
    layouts_free(survey->layouts);
    facts_clear(&survey->facts);
}
