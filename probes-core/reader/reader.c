#include "reader/reader.h"

#include "lib/error.h"
#include "reader/packet_records.h"
#include "reader/read_ahead.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    /* A smaller file is read in about the time that a thread takes to get going. */
    SMALLEST_READ_AHEAD = 256 << 10
};

struct reader {
    struct trace_record record;
    struct read_ahead *ahead; /* while this is there, the merge is another thread's */
    const struct queued_event *queued;
    struct packet_records packet_records;
    int own_fd;
    struct field_list list;
    struct trace_index index;
    struct merge merge;
};

Reader *reader_open_input(const struct reader_input *input, GError **error)
{
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    struct trace_index *index = &reader->index;
    const bool is_open = trace_index_init(index, input, error);

    reader->own_fd = -1;
    merge_init(&reader->merge, index);
    packet_records_init(&reader->packet_records, &index->facts, index->stacks, &index->status);
    if (!is_open)
        return NULL;
    if (merge_read_more(&reader->merge, true))
        return g_steal_pointer(&reader);
    g_propagate_error(error, g_steal_pointer(&reader->merge.context.error));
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
    g_clear_pointer(&reader->ahead, read_ahead_stop);
    merge_clear(&reader->merge);
    packet_records_clear(&reader->packet_records);
    trace_index_clear(&reader->index);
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
    return reader->merge.has_ended;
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

void reader_read_ahead(Reader *reader)
{
    if (!reader->index.input.is_stream && reader->index.status.size >= SMALLEST_READ_AHEAD)
        reader->ahead = read_ahead_start(&reader->merge);
}

uint64_t reader_time(const Reader *reader)
{
    const struct timeline_context *context = &reader->merge.context.timelines;

    if (reader->merge.is_top_used || !reader->merge.has_begun)
        return reader->record.time;
    return MAX(reader->record.time,
               context->complete_until == NO_TIME ? context->latest_time : context->complete_until);
}

static bool decode_packet(Reader *reader, const struct kernel_event *undecoded)
{
    struct packet packet;

    reader->record.event = NULL;
    return undecoded->payload.at && packet_parse(undecoded->payload, &packet) &&
           packet_records_decode(&reader->packet_records, &packet, undecoded->interned,
                                 undecoded->time, &reader->record);
}

/* A gap is known to have begun, and a loss is counted, only some time later. */
static void place_late_record(Reader *reader, uint64_t time)
{
    struct trace_record *record = &reader->record;

    if (record->kind == RECORD_GAP_START || record->kind == RECORD_GAP ||
        record->kind == RECORD_LOSS)
        return;
    reader->index.status.misordered_records++;
    reader->index.status.is_late |= time < reader->merge.was_complete_until;
    record->time = time;
}

static inline const struct kernel_event *next_event(Reader *reader, bool waits)
{
    struct timeline_context *timelines = &reader->merge.context.timelines;

    if (reader->ahead) {
        const struct queued_event *queued =
            G_LIKELY(reader->queued) ? reader->queued : read_ahead_take(reader->ahead);

        if (G_LIKELY(queued)) {
            prefetch_after(queued);
            reader->queued = queued->next;
            return &queued->event;
        }
        g_clear_pointer(&reader->ahead, read_ahead_stop);
    }
    const struct kernel_event *event = merge_next(&reader->merge, waits);
    if (G_UNLIKELY(timelines->unreadable_events)) {
        reader->index.status.unreadable_events += timelines->unreadable_events;
        timelines->unreadable_events = 0;
    }
    return event;
}

static const struct trace_record *next_record(Reader *reader, bool waits, GError **error)
{
    struct trace_record *record = &reader->record;
    const struct kernel_event *event;

    do {
        if (G_UNLIKELY(!(event = next_event(reader, waits)))) {
            if (reader->merge.context.error)
                g_propagate_error(error, g_error_copy(reader->merge.context.error));
            return NULL;
        }
        record->event = event;
        record->kind = event->kind;
    } while (G_UNLIKELY(is_undecoded(event)) && !decode_packet(reader, event));

    uint64_t time = event->time;
    if (G_UNLIKELY(record->kind == RECORD_GAP_START) && reader->index.facts.first_time != NO_TIME)
        time = MAX(time, reader->index.facts.first_time);
    if (G_LIKELY(time >= record->time))
        record->time = time;
    else
        place_late_record(reader, time);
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
