#include "reader/reader.h"

#include "lib/error.h"
#include "reader/cursor_heap.h"
#include "reader/index.h"
#include "reader/packet_records.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    /* Beyond this, a block of track events is read again rather than kept while it waits. */
    COMFORTABLE_SIZE = 64 << 20,
};

struct reader {
    struct cursor_heap open;    /* by the times of their next records */
    struct cursor_heap waiting; /* by a time that their records are not before */
    uint64_t limit;             /* an open cursor's record before this is the next of all */
    bool is_top_used;
    struct trace_record record;
    struct cursor_context context;
    struct packet_records packet_records;
    struct trace_index index;
    uint64_t was_complete_until; /* before the latest read */
    int own_fd;
    bool has_begun;
    bool has_ended;
    bool has_seen_cpu[MAX_CPUS];
    struct field_list list;
};

static void note_start(Reader *reader, const struct cursor *cursor)
{
    struct trace_facts *facts = &reader->index.facts;

    if (reader->has_begun)
        return;
    if (cursor->start != NO_TIME)
        facts->first_time = MIN(facts->first_time, clock_convert(cursor->clock, cursor->start));
    if (cursor->cpu == NO_CPU || reader->has_seen_cpu[cursor->cpu])
        return;
    reader->has_seen_cpu[cursor->cpu] = true;
    if (cursor->first_previous_end)
        facts->all_cpus_from =
            MAX(facts->all_cpus_from, clock_convert(cursor->clock, cursor->first_previous_end));
}

static uint64_t earliest_time(const struct cursor *cursor)
{
    const uint64_t start = cursor->starts_with_loss || cursor->start == NO_TIME
                               ? cursor->first_previous_end
                               : cursor->start;

    /* One that was read before may have a gap to tell of, at any time. */
    return cursor->timeline || !start ? 0 : clock_earliest_from(cursor->clock, start);
}

static void take_scheduled(Reader *reader)
{
    GPtrArray *scheduled = reader->index.scheduled;

    for (guint i = 0; i < scheduled->len; i++) {
        struct cursor *cursor = scheduled->pdata[i];

        note_start(reader, cursor);
        heap_push(&reader->waiting, (struct heap_entry){earliest_time(cursor), cursor});
    }
    g_ptr_array_set_size(scheduled, 0);
}

/* Returns whether more of the trace has become complete. */
static bool read_more(Reader *reader, bool waits)
{
    struct trace_index *index = &reader->index;

    if (!trace_index_read(index, waits, &reader->context.error) ||
        index->complete_until == reader->context.timelines.complete_until)
        return false;
    reader->was_complete_until = reader->context.timelines.complete_until;
    reader->context.timelines.complete_until = index->complete_until;
    take_scheduled(reader);
    return true;
}

Reader *reader_open_input(const struct reader_input *input, GError **error)
{
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    struct trace_index *index = &reader->index;
    const bool is_open = trace_index_init(index, input, error);

    reader->own_fd = -1;
    heap_init(&reader->open);
    heap_init(&reader->waiting);
    reader->context = (struct cursor_context){
        .timelines = {.types = index->types, .status = &index->status}, .clocks = index->clocks};
    packet_records_init(&reader->packet_records, &index->facts, index->stacks, &index->status);
    if (!is_open)
        return NULL;
    if (read_more(reader, true))
        return g_steal_pointer(&reader);
    g_propagate_error(error, g_steal_pointer(&reader->context.error));
    return NULL;
}

Reader *reader_open(const char *path, GError **error)
{
    if (strcmp(path, "-") == 0)
        return reader_open_input(&(struct reader_input){"standard input", .fd = STDIN_FILENO},
                                 error);
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        fail(error, EIO, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    Reader *reader = reader_open_input(&(struct reader_input){path, .fd = fd}, error);
    if (reader)
        reader->own_fd = fd;
    else
        close(fd);
    return reader;
}

void reader_free(Reader *reader)
{
    trace_index_close(&reader->index);
    take_scheduled(reader);
    heap_clear(&reader->open);
    heap_clear(&reader->waiting);
    packet_records_clear(&reader->packet_records);
    trace_index_clear(&reader->index);
    g_clear_error(&reader->context.error);
    if (reader->own_fd >= 0)
        close(reader->own_fd);
    g_free(reader);
}

const char *reader_name(const Reader *reader)
{
    return reader->index.input.name;
}

const struct trace_facts *reader_facts(const Reader *reader)
{
    return &reader->index.facts;
}

const struct reading_status *reader_status(const Reader *reader)
{
    return &reader->index.status;
}

bool reader_has_ended(const Reader *reader)
{
    return reader->has_ended;
}

int reader_fd(const Reader *reader)
{
    return reader->index.input.fd;
}

void reader_filter_types(Reader *reader, type_filter_fn *wants, void *data)
{
    reader->index.types->wants = wants;
    reader->index.types->wants_data = data;
}

uint64_t reader_time(const Reader *reader)
{
    const struct timeline_context *context = &reader->context.timelines;

    if (reader->is_top_used || !reader->has_begun)
        return reader->record.time;
    return MAX(reader->record.time,
               context->complete_until == NO_TIME ? context->latest_time : context->complete_until);
}

/* For a cursor that has no record now. */
static void set_aside(Reader *reader, struct cursor *cursor)
{
    const uint64_t time = cursor_resumes_at(cursor);

    if (time != NO_TIME)
        heap_push(&reader->waiting, (struct heap_entry){time, cursor});
    else if (cursor->is_closed)
        cursor_free(cursor);
    else
        cursor->is_scheduled = false;
    reader->limit = 0;
}

/* Opens cursors and reads on until the top one's record is the next of all. */
static bool settle(Reader *reader, bool waits)
{
    while (!reader->context.error) {
        const uint64_t complete_until = reader->context.timelines.complete_until;
        const uint64_t next_start = reader->waiting.entries[0].time;

        reader->limit = MIN(next_start, complete_until);
        if (reader->open.entries[0].time < reader->limit)
            return true;
        if (next_start < complete_until) {
            struct cursor *cursor = heap_pop(&reader->waiting);
            const uint64_t time = cursor_advance(cursor, &reader->context);

            reader->has_begun = true;
            if (time == NO_TIME)
                set_aside(reader, cursor);
            else
                heap_push(&reader->open, (struct heap_entry){time, cursor});
            if (time != NO_TIME && !cursor->event &&
                reader->index.input.loaded_size > COMFORTABLE_SIZE)
                cursor_unload(cursor);
        } else if (complete_until == NO_TIME) {
            break;
        } else if (!read_more(reader, waits) && !reader->context.error) {
            return false;
        }
    }
    reader->has_ended = true;
    return false;
}

static inline void advance_top(Reader *reader)
{
    struct cursor *cursor = reader->open.entries[0].cursor;
    const uint64_t time = cursor_advance(cursor, &reader->context);

    if (G_UNLIKELY(time == NO_TIME)) {
        set_aside(reader, heap_pop(&reader->open));
        return;
    }
    heap_replace_top(&reader->open, (struct heap_entry){time, cursor});
    if (G_UNLIKELY(!cursor->event) &&
        (reader->open.entries[0].cursor != cursor || reader->limit <= time) &&
        reader->index.input.loaded_size > COMFORTABLE_SIZE)
        cursor_unload(cursor);
}

static bool take_packet(Reader *reader, struct heap_entry top)
{
    struct packet packet;

    return cursor_take_packet(top.cursor, &reader->context, &packet) &&
           packet_records_decode(&reader->packet_records, &packet, top.cursor->first->interned,
                                 top.time, &reader->record);
}

/* A gap is known to have begun, and a loss is counted, only some time later. */
static void place_late_record(Reader *reader, uint64_t time)
{
    struct trace_record *record = &reader->record;

    if (record->kind == RECORD_GAP_START || record->kind == RECORD_GAP ||
        record->kind == RECORD_LOSS)
        return;
    reader->index.status.misordered_records++;
    reader->index.status.is_late |= time < reader->was_complete_until;
    record->time = time;
}

static inline const struct trace_record *next_record(Reader *reader, bool waits, GError **error)
{
    struct trace_record *record = &reader->record;
    struct heap_entry top;

    do {
        if (G_LIKELY(reader->is_top_used))
            advance_top(reader);
        if (G_UNLIKELY(reader->open.entries[0].time >= reader->limit) && !settle(reader, waits)) {
            reader->is_top_used = false;
            if (reader->context.error)
                g_propagate_error(error, g_error_copy(reader->context.error));
            return NULL;
        }
        reader->is_top_used = true;
        top = reader->open.entries[0];
        record->event = top.cursor->event;
    } while (G_UNLIKELY(!record->event) && !take_packet(reader, top));

    if (G_LIKELY(record->event))
        record->kind = record->event->kind;
    if (G_UNLIKELY(record->kind == RECORD_GAP_START) && reader->index.facts.first_time != NO_TIME)
        top.time = MAX(top.time, reader->index.facts.first_time);
    if (G_LIKELY(top.time >= record->time))
        record->time = top.time;
    else
        place_late_record(reader, top.time);
    return record;
}

const struct trace_record *reader_next(Reader *reader, GError **error)
{
    return next_record(reader, true, error);
}

const struct trace_record *reader_try_next(Reader *reader, GError **error)
{
    return next_record(reader, false, error);
}

struct field_list *reader_decode(Reader *reader)
{
    if (fields_decode(reader->record.event, &reader->list))
        return &reader->list;
    reader->index.status.unreadable_events++;
    return NULL;
}
