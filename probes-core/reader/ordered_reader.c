#include "reader/ordered_reader.h"

#include "reader/cursors.h"

enum {
    /* Beyond this, a block of track events is read again rather than kept while it waits. */
    COMFORTABLE_SIZE = 64 << 20,
    LARGEST_LOSS_MARK = 1 << 16,
};

struct lane {
    uint64_t start;
    uint64_t rank;                 /* breaks ties: by CPU, and then by place in the file */
    const struct raw_event *event; /* the next of a stream */
    struct stream_cursor stream;
    struct track_cursor track; /* if there is no stream */
};

struct heap_entry {
    uint64_t time;
    struct lane *lane;
};

struct ordered_reader {
    struct blocks *blocks;
    struct survey survey;
    struct lane *lanes; /* by start */
    size_t lane_count;
    size_t opened_count;
    uint64_t next_start;
    struct heap_entry *heap; /* of the open lanes */
    size_t heap_size;
    bool is_top_used;
    struct trace_record record;
    Pftrace__Packet *loss_mark;
    struct reading_faults faults;
    GError *error;
    struct field_list list;
};

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *first = left;
    const struct lane *second = right;

    return (first->start > second->start) - (first->start < second->start);
}

static void plan_lanes(OrderedReader *reader)
{
    const GPtrArray *streams = reader->survey.streams;
    const GArray *runs = reader->survey.track_runs;

    reader->lane_count = (size_t)streams->len + runs->len;
    reader->lanes = g_new0(struct lane, reader->lane_count + 1);
    reader->heap = g_new(struct heap_entry, reader->lane_count);
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];

        reader->lanes[i] = (struct lane){.start = stream->start,
                                         .rank = (uint64_t)stream->cpu << 32 | i,
                                         .stream.stream = stream};
    }
    for (guint i = 0; i < runs->len; i++) {
        const struct track_run *run = &g_array_index(runs, struct track_run, i);

        reader->lanes[streams->len + i] = (struct lane){.start = run->start,
                                                        .rank = (uint64_t)MAX_CPUS << 32 | i,
                                                        .track.block_index = run->block};
    }
    qsort(reader->lanes, reader->lane_count, sizeof *reader->lanes, compare_lanes);
    reader->lanes[reader->lane_count].start = NO_TIME;
    reader->next_start = reader->lanes[0].start;
}

OrderedReader *ordered_reader_open(const char *path, GError **error)
{
    struct blocks *blocks = blocks_open(path, error);

    if (!blocks)
        return NULL;
    g_autoptr(OrderedReader) reader = g_new0(OrderedReader, 1);
    reader->blocks = blocks;
    if (!survey_take(&reader->survey, blocks, error))
        return NULL;
    plan_lanes(reader);
    return g_steal_pointer(&reader);
}

static void close_lane(struct lane *lane)
{
    stream_cursor_clear(&lane->stream);
    track_cursor_unload(&lane->track);
}

void ordered_reader_free(OrderedReader *reader)
{
    for (size_t i = 0; i < reader->lane_count; i++)
        close_lane(&reader->lanes[i]);
    pftrace__packet__free_unpacked(reader->loss_mark, NULL);
    g_clear_error(&reader->error);
    g_free(reader->heap);
    g_free(reader->lanes);
    survey_clear(&reader->survey);
    blocks_free(reader->blocks);
    g_free(reader);
}

const char *ordered_reader_name(const OrderedReader *reader)
{
    return blocks_name(reader->blocks);
}

const struct survey *ordered_reader_survey(const OrderedReader *reader)
{
    return &reader->survey;
}

const struct reading_faults *ordered_reader_faults(const OrderedReader *reader)
{
    return &reader->faults;
}

static inline bool precedes(struct heap_entry first, struct heap_entry second)
{
    return G_UNLIKELY(first.time == second.time) ? first.lane->rank < second.lane->rank
                                                 : first.time < second.time;
}

static inline void replace_top(OrderedReader *reader, struct heap_entry entry)
{
    struct heap_entry *heap = reader->heap;
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < reader->heap_size; at = child) {
        child += child + 1 < reader->heap_size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void push(OrderedReader *reader, struct heap_entry entry)
{
    struct heap_entry *heap = reader->heap;
    size_t at = reader->heap_size++;

    for (; at && precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

/* Returns the time of the lane's next record, or NO_TIME. */
static inline uint64_t advance(OrderedReader *reader, struct lane *lane)
{
    if (!lane->stream.stream)
        return track_cursor_time(&lane->track, reader->blocks, &reader->error);
    while (G_UNLIKELY(!(lane->event = cpu_timeline_next(lane->stream.timeline))))
        if (!stream_cursor_feed(&lane->stream, &reader->survey, reader->blocks, &reader->error))
            return NO_TIME;
    return MIN(lane->event->time, INT64_MAX);
}

static inline void advance_top(OrderedReader *reader)
{
    struct lane *lane = reader->heap[0].lane;
    const uint64_t time = advance(reader, lane);

    if (G_UNLIKELY(time == NO_TIME)) {
        close_lane(lane);
        replace_top(reader, reader->heap[--reader->heap_size]);
        return;
    }
    replace_top(reader, (struct heap_entry){time, lane});
    if (G_UNLIKELY(!lane->stream.stream) &&
        (reader->heap[0].lane != lane || reader->next_start < time) &&
        blocks_held_size(reader->blocks) > COMFORTABLE_SIZE)
        track_cursor_unload(&lane->track);
}

static void open_lane(OrderedReader *reader)
{
    struct lane *lane = &reader->lanes[reader->opened_count++];
    uint64_t time = lane->start;

    reader->next_start = lane[1].start;
    if (lane->stream.stream) {
        lane->stream.timeline =
            cpu_timeline_new(reader->survey.layouts, &reader->faults.unreadable_events);
        time = advance(reader, lane);
    }
    if (time == NO_TIME)
        close_lane(lane);
    else
        push(reader, (struct heap_entry){time, lane});
}

static bool is_loss_mark(OrderedReader *reader, const struct packet *packet)
{
    const struct track *track = reader->record.point.track;

    if (!track->has_losses || wire_size(packet->whole) > LARGEST_LOSS_MARK)
        return false;
    pftrace__packet__free_unpacked(reader->loss_mark, NULL);
    reader->loss_mark = pftrace__packet__unpack(NULL, wire_size(packet->whole), packet->whole.at);
    return reader->loss_mark && trace_find_loss(&(struct loss_finder){true, track->uuid},
                                                reader->loss_mark, &reader->record.loss);
}

static bool take_point(OrderedReader *reader, struct lane *lane)
{
    struct packet packet;

    if (track_cursor_time(&lane->track, reader->blocks, &reader->error) == NO_TIME)
        return false;
    track_cursor_take(&lane->track, &packet);
    if (!track_point_parse(&reader->survey.facts, &packet, &reader->record.point)) {
        reader->faults.unreadable_events++;
        return false;
    }
    reader->record.kind = is_loss_mark(reader, &packet) ? RECORD_LOSS : RECORD_POINT;
    return true;
}

const struct trace_record *ordered_reader_next(OrderedReader *reader, GError **error)
{
    struct trace_record *record = &reader->record;
    struct lane *lane;

    do {
        if (G_LIKELY(reader->is_top_used))
            advance_top(reader);
        while (G_UNLIKELY(reader->heap_size ? reader->next_start <= reader->heap[0].time
                                            : reader->opened_count < reader->lane_count))
            open_lane(reader);
        reader->is_top_used = reader->heap_size && !reader->error;
        if (G_UNLIKELY(!reader->is_top_used)) {
            if (reader->error)
                g_propagate_error(error, g_error_copy(reader->error));
            return NULL;
        }
        lane = reader->heap[0].lane;
    } while (!lane->stream.stream && !take_point(reader, lane));

    reader->faults.misordered_records += reader->heap[0].time < record->time;
    record->time = reader->heap[0].time;
    record->event = lane->event;
    if (lane->event)
        record->kind = lane->event->layout ? RECORD_EVENT : RECORD_GAP;
    return record;
}

struct field_list *ordered_reader_decode(OrderedReader *reader)
{
    if (payload_decode(reader->survey.layouts, reader->record.event, &reader->list))
        return &reader->list;
    reader->faults.unreadable_events++;
    return NULL;
}
